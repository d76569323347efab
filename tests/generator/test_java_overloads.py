"""The overloads for primitive arrays and paths leave every other call as it was."""

import json
import os
from pathlib import Path

VIEW = {"kind": "array", "dtype": "float32", "shape": [None], "view": True}
OCTETS = {**VIEW, "dtype": "uint8"}
FLOATS = {"kind": "list", "item": "float32"}
BASE, DERIVED = ({"kind": "named", "key": f"many.{name}"} for name in ("Base", "Derived"))


def function(name, *params, **keys):
    named = [{"name": f"p{i}", **(p if "type" in p else {"type": p})} for i, p in enumerate(params)]
    return {"name": name, "params": named, "prototype": f"{name}{params}", **keys}


def method(owner, name, *params, **keys):
    name = f"{owner['key'].partition('.')[2]}.{name}"
    return function(name, owner, *params, owner=owner["key"], role="method", **keys)


def optional(item):
    return {"kind": "optional", "item": item}


BLOCKS = {"kind": "list", "item": optional(VIEW)}
SIGNATURE = {
    "format": 1,
    "name": "many",
    "types": [
        {"kind": "class", "name": "Base", "subclassable": True},
        {"kind": "class", "name": "Derived", "base": "many.Base"},
    ],
    "functions": [
        function("maybe", optional(VIEW), {"type": optional("string"), "path": True}),
        function("both", VIEW, optional(FLOATS), {"type": "string", "path": True}),
        function("listed", VIEW, result="int32"),
        function("listed", FLOATS, result="string"),
        function("raw", OCTETS, result="int32"),
        function("raw", "bytes", result="string"),
        function("loose", VIEW, result="int32"),
        function("loose", "any", result="string"),
        function("signed", OCTETS),
        function("signed", {**VIEW, "dtype": "int8"}),
        function("near", VIEW, "int32", result="int32"),
        function("near", VIEW, "string", result="string"),
        function("later", VIEW, {**VIEW, "writable": True}, **{"async": True}),
        function("store", {"type": {**VIEW, "writable": True}, "kept": True}),
        method(BASE, "feed", OCTETS, result="int32"),
        method(DERIVED, "feed", "bytes", result="string"),
        method(BASE, "twin", result=BASE, **{"async": True}),
        method(DERIVED, "twin", result=DERIVED, **{"async": True}),
        method(BASE, "fill", BLOCKS, dispatch="virtual"),
        {**method(BASE, "fill.base", BLOCKS), "role": "base"},
        method(DERIVED, "fill", BLOCKS),
        method(BASE, "read", BLOCKS),
        method(DERIVED, "read", BLOCKS),
    ],
}
# A result's type shows which overload was chosen.
CALLER = """
import static many.ManyModule.*;

class Caller {
  void call(float[] floats, byte[] bytes, dev.ferrule.TFloat32 tensor, many.Derived derived) {
    maybe(null, null);
    both(tensor, null, "path");
    both(floats, null, "path");
    both(tensor, java.util.List.of(1f), java.nio.file.Path.of("path"));
    both(floats, floats, java.nio.file.Path.of("path"));
    int number = listed(floats) + near(floats, 1);
    String[] texts = {raw(bytes), loose(floats), near(floats, ""), derived.feed(bytes)};
    later(floats, floats);
    laterAsync(floats, tensor);
    many.Base twin = derived.twinAsync().join();
    derived.read(java.util.List.<java.util.Optional<dev.ferrule.ndarray.Float32Array>>of());
  }

  static class Mine extends many.Base {
    Mine() { super(null, null); }
    @Override public void fill(java.util.List<java.util.Optional<dev.ferrule.TFloat32>> blocks) {}
  }
}
"""


def test_calls_compile_as_before(ferrule, run, sample):
    ferrule("pack", sample, "--lang", "java")
    jars = os.pathsep.join(map(str, Path("dist").rglob("ferrule*[0-9].jar")))
    Path("many.json").write_text(json.dumps(SIGNATURE))
    ferrule("gen", "many.json", "--lang", "java", "-o", "out")
    Path("out/Caller.java").write_text(CALLER)
    run("javac", "-Xlint:all", "-Werror", "-cp", jars, *Path("out").rglob("*.java"))

    text = Path("out/many/ManyModule.java").read_text()
    assert "signed(byte[]" not in text
    assert "store(float[]" not in text
