"""`ferrule run`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
ARRAY = {"kind": "array", "dtype": "float32"}
SIDE, SPOT, MODE = ({"kind": "named", "key": f"echo.{n}"} for n in ("Side", "Spot", "Mode"))
TYPES = {
    "integer": "int32",
    "big": "uint64",
    "real": "float64",
    "flag": "bool",
    "text": "string",
    "data": "bytes",
    "maybe": {"kind": "optional", "item": "string"},
    "items": {"kind": "list", "item": "int32"},
    "table": {"kind": "map", "key": "string", "value": ARRAY},
    "side": SIDE,
    "array": ARRAY,
    "buffer": {**ARRAY, "writable": True},
    "anything": "any",
    "spot": SPOT,
    "names": {"kind": "map", "key": "int32", "value": "string"},
    "sides": {"kind": "map", "key": SIDE, "value": {"kind": "list", "item": SIDE}},
    "flags": {"kind": "map", "key": "bool", "value": {"kind": "optional", "item": "float32"}},
    "cells": {"kind": "map", "key": {"kind": "tuple", "items": ["int32", "bytes"]}, "value": SPOT},
    "single": {"kind": "tuple", "items": [{"kind": "list", "item": "float64"}]},
    "tensor": {"kind": "array"},
    "members": {"kind": "list", "item": SIDE, "unique": True},
    "time": "duration",
    "number": "complex128",
    "choice": {"kind": "variant", "items": ["int32", "string"]},
    "mode": MODE,
    "config": {"kind": "named", "key": "echo.Config"},
    "stream": {"kind": "stream", "item": "int32"},
}


@pytest.fixture(scope="module")
def echo(build_module):
    values = [{"name": name, "value": i} for i, name in enumerate(["left", "none", "in"])]
    fields = [{"name": "side", "type": SIDE}, {"name": "from", "type": TYPES["names"]}]
    options = [
        {"name": "mode", "type": MODE, "default": []},
        {"name": "time", "type": "duration", "default": 1},
    ]
    return build_module(
        {
            "name": "echo",
            "types": [
                {"kind": "enum", "name": "Side", "values": values},
                {"kind": "record", "name": "Spot", "fields": fields},
                {"kind": "enum", "name": "Mode", "flags": True, "values": values[1:]},
                {"kind": "options", "name": "Config", "fields": options},
            ],
            "functions": [
                {"name": name, "params": [{"name": "x", "type": type_}], "result": type_}
                for name, type_ in TYPES.items()
            ],
        }
    )


@pytest.mark.parametrize(
    ("function", "value", "printed"),
    [
        ("integer", "-5", "-5\n"),
        ("big", "18446744073709551615", "18446744073709551615\n"),
        ("real", ".5", "0.5\n"),
        ("real", "-inf", "-inf\n"),
        ("flag", "True", "True\n"),
        ("text", "007", "007\n"),
        ("text", "@a=b 🙂", "@a=b 🙂\n"),
        ("text", "", "\n"),
        ("data", "ab", "b'ab'\n"),
        ("maybe", "none", ""),
        ("time", "1.5", "timedelta(seconds=1, microseconds=500000)\n"),
        ("choice", "3", "3\n"),
        ("choice", "auto", "auto\n"),
        ("mode", "none|in", "Mode.none | Mode.in_\n"),
        ("config", '{"mode": ["in"]}', "Config(mode=Mode.in_, time=timedelta(seconds=1))\n"),
        ("stream", "[4, 5]", "4\n5\n"),
        ("items", "[1, 2]", "[1, 2]\n"),
        ("side", "none", "Side.none\n"),
        ("side", "Side.in", "Side.in_\n"),
        ("data", "b'a' ", "b\"b'a' \"\n"),
        ("anything", "(1,2)", "(1,2)\n"),
        ("names", '{"1": "2", "-3": "b"}', "{1: '2', -3: 'b'}\n"),
        ("names", '[[1, "a"]]', "{1: 'a'}\n"),
        ("sides", '{"left": ["Side.none"], "1": []}', "{Side.left: [Side.none], Side.none: []}\n"),
        ("flags", '{"true": null}', "{True: None}\n"),
        ("spot", '{"from": {"7": ""}, "side": "in"}', "Spot(side=Side.in_, from_={7: ''})\n"),
        ("spot", "Spot(from_={}, side=Side.left)", "Spot(side=Side.left, from_={})\n"),
    ],
)
def test_a_value_is_read_as_its_parameters_type(ferrule, echo, function, value, printed):
    assert ferrule("run", echo, function, f"x={value}").out == printed


@pytest.mark.parametrize(
    ("function", "printed"),
    [
        ("real", "nan"),
        ("real", "1e-07"),
        ("members", "{Side.in_, Side.left}"),
        ("members", "set()"),
        ("number", "(1-2j)"),
        ("mode", "Mode.none | Mode.in_"),
        ("config", "Config(mode=0, time=timedelta(days=-1, seconds=5))"),
        ("data", repr(b"\x00\xff'\"")),
        ("side", "Side.left"),
        ("side", "Side.in_"),
        ("names", """{-1: "it's", 2: '\\n🙂'}"""),
        ("flags", "{False: -inf, True: None}"),
        ("cells", "{(1, b'a'): Spot(side=Side.none, from_={1: 'Side.left'})}"),
        ("single", "([nan, -0.0, 1e+300],)"),
        ("anything", "[Side.left, (1, None), {2: b''}]"),
        ("anything", "Spot(side=Side.left, from_={})"),
        ("table", "{'a': NDArray([0.1, 0.33333334, inf], shape=(3,), dtype=float32)}"),
        ("tensor", "NDArray([], shape=(0, 3), dtype=uint8)"),
        ("tensor", "NDArray(True, shape=(), dtype=bool)"),
        ("tensor", "NDArray([['a', '...']], shape=(1, 2), dtype=string)"),
        ("tensor", "NDArray([(1-2j), 1.5j], shape=(2,), dtype=complex64)"),
    ],
)
def test_what_is_printed_reads_back(ferrule, echo, function, printed):
    assert ferrule("run", echo, function, f"x={printed}").out == f"{printed}\n"


def test_a_printed_array_keeps_every_bit(ferrule, echo):
    array = np.random.default_rng(0).integers(0, 0x7F800000, (20, 50), np.uint32).view(np.float32)
    array[0, 0] = np.finfo(np.float32).max
    np.save("x.npy", array)
    printed = ferrule("run", echo, "array", "x=@x.npy").out
    ferrule("run", echo, "array", f"x={printed}", "-o", "out")
    np.testing.assert_array_equal(np.load("out/result.npy"), array, strict=True)


def test_arrays_come_from_and_go_to_npy_files(ferrule, echo):
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save("mö del.npy", np.asfortranarray(array))
    assert "shape=(2, 3)" in ferrule("run", echo, "array", "-o", "out", "x=@mö del.npy").out
    np.testing.assert_array_equal(np.load("out/result.npy"), array, strict=True)


def test_a_written_argument_is_saved_under_its_name(ferrule, echo):
    ferrule("run", echo, "buffer", "x=[1, 2]", "-o", "out")
    assert np.load("out/x.npy").tolist() == [1, 2]


def test_saved_arrays_stay_apart_and_in_their_folder(ferrule, echo):
    table = json.dumps({"/../../a": [1], "_.._.._a": [2]})
    ferrule("run", echo, "table", f"x={table}", "-o", "out")
    saved = sorted(Path().rglob("*.npy"))
    assert [(path.parent.name, np.load(path).item()) for path in saved] == [("out", 1), ("out", 2)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a function; echo has integer, big"),
        (["intger", "x=1"], "did you mean 'integer'?"),
        (["integer"], "'x'"),
        (["integer", "5"], "'5' is not name=value for a parameter of integer; it has x"),
        (["integer", "x=1", "x=2"], "'x' is given twice"),
        (["integer", "x=1,5"], "cannot read '1,5' for 'x'"),
        (["integer", "x=1.5"], "int32"),
        (["integer", "x=4294967301"], "int32"),
        (["real", "x=1e999"], "too large"),
        (["side", "x=up"], "up"),
        (["side", "x=Spot.left"], "Spot.left"),
        (["names", 'x={"1": "a", "01": "b"}'], "the key 1 is given twice"),
        (["names", 'x={"one": "a"}'], "int32"),
        (["single", "x=([1e999],)"], "too large"),
        (["items", "x=[print(1)]"], "cannot read"),
        (["spot", "x=Spot(side=Side.left)"], "from_"),
        (["array", "x=NDArray([1, ..., 2], shape=(5000,), dtype=float32)"], "shown in part"),
        (["items", "x=" + "[" * 100_000], "nested too deeply"),
        (["array", "x=@absent.npy"], "absent.npy does not exist"),
        (["array", f"x=@{HERE / 'sample.json'}"], ".npy"),
        (["integer", "x=1", "--profile"], "only to an .onnx file"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_call_is_refused_with_its_cause(ferrule, echo, arguments, message):
    assert message in ferrule("run", echo, *arguments, "-o", "out", status=1).err
    assert not Path("out").exists()


def test_constants_static_properties_and_typed_errors(ferrule):
    fixture = Path(os.environ["FERRULE_FIXTURES"], "libfixture.so")
    for name, text in {"max_layers": 64, "Series.unit": "metre", "Series.precision": 3}.items():
        assert ferrule("run", fixture, name).out == f"{text}\n"
    for kind in ("syntax", "device"):
        error = ferrule("run", fixture, "fail_typed", f"kind={kind}", status=1).err
        assert f"a {kind} fault" in error
