"""Options, flags, callbacks and async forms whose names clash with what Python's wrapper needs."""

import os
import shutil
import sys
from pathlib import Path

import ferrule as runtime
import pytest

ARRAY = {"kind": "array", "dtype": "float32", "shape": [None]}
PROGRAM = """
import asyncio, pickle
import clash

options = clash.Protocol(class_=1, numpy=[0.5])
assert clash.timedelta(options).class_ == 1 and clash.timedelta(options).numpy.tolist() == [0.5]
assert (options.int, options.self_, options.timedelta.seconds) == (7, "me", 2)
wide = clash.numpy(clash.IntFlag.TOP | clash.IntFlag.NONE)
assert wide == 2**63 + 1 and pickle.loads(pickle.dumps(wide)) == wide
assert asyncio.run(clash.Coroutine.staticmethod_async(3)) == 3
assert asyncio.run(clash.go_async(4)) == 4
assert pickle.loads(pickle.dumps(clash.go_async)) is clash.go_async
clash.listen(lambda lambda_, self: None)
"""


def echo(name, type_, **more):
    return {"name": name, "params": [{"name": "x", "type": type_}], "result": type_, **more}


@pytest.fixture(scope="module")
def library(build_module):
    fields = [
        {"name": "class", "type": "int32", "default": 0},
        {"name": "int", "type": "int32", "default": 7},
        {"name": "self", "type": "string", "default": "me"},
        {"name": "timedelta", "type": "duration", "default": 2.0},
        {"name": "numpy", "type": ARRAY, "default": [1.0]},
    ]
    values = [{"name": "none", "value": 1}, {"name": "top", "value": -(2**63)}]
    types = [
        {"kind": "options", "name": "Protocol", "fields": fields},
        {"kind": "options", "name": "Empty", "fields": []},
        {"kind": "enum", "name": "IntFlag", "flags": True, "values": values},
        {"kind": "class", "name": "Coroutine"},
    ]
    listener = {"kind": "function", "params": ["int32", "int32"], "result": "none"}
    listener |= {"name": "Callable", "names": ["lambda", "self"]}
    static = {"role": "static", "owner": "clash.Coroutine", "async": True}
    functions = [
        echo("timedelta", {"kind": "named", "key": "clash.Protocol"}),
        echo("numpy", {"kind": "named", "key": "clash.IntFlag"}),
        echo("Coroutine.staticmethod", "int32", **static),
        echo("go", "int32", **{"async": True}),
        echo("listen", listener),
    ]
    return build_module({"name": "clash", "types": types, "functions": functions})


@pytest.mark.parametrize("arrays", [pytest.param("ferrule", marks=pytest.mark.full), "numpy"])
def test_names_that_the_wrapper_uses_itself(ferrule, run, library, arrays, pytestconfig):
    ferrule("gen", library, "--lang", "python", "--python-arrays", arrays, "-o", ".")
    shutil.copy(library, "clash/libclash.so")
    Path("main.py").write_text(PROGRAM)
    run(sys.executable, "-W", "error", "main.py")
    env = {**os.environ, "MYPYPATH": str(Path(runtime.__file__).parent.parent)}
    cache = f"--cache-dir={pytestconfig.cache.mkdir('mypy')}"
    run(sys.executable, "-m", "mypy", "--strict", cache, "main.py", "clash", env=env)


def test_an_unknown_kind_of_arrays(ferrule, library):
    refused = ferrule("gen", library, "--lang=python", "--python-arrays=torch", "-o.", status=1)
    assert "takes ferrule or numpy, not 'torch'" in refused.err
