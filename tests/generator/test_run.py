"""`ferrule run`."""

import json
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
ARRAY = {"kind": "array", "dtype": "float32"}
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
    "side": {"kind": "named", "key": "echo.Side"},
    "array": ARRAY,
    "buffer": {**ARRAY, "writable": True},
}


@pytest.fixture(scope="module")
def echo(build_module):
    values = [{"name": "left", "value": 0}, {"name": "none", "value": 1}]
    return build_module(
        {
            "name": "echo",
            "types": [{"kind": "enum", "name": "Side", "values": values}],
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
        ("items", "[1, 2]", "[1, 2]\n"),
        ("side", "none", "Side.none\n"),
    ],
)
def test_a_value_is_read_as_its_parameters_type(ferrule, echo, function, value, printed):
    assert ferrule("run", echo, function, f"x={value}").out == printed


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
