"""Modules as large as Java's class files allow are packed, and larger ones are refused."""

import json
import os
from pathlib import Path

import pytest

LEVEL = {"kind": "named", "key": "large.Level"}


def echo(name, type_):
    return {"name": name, "params": [{"name": "value", "type": type_}], "result": type_}


def enum(size):
    values = [{"name": f"level_{i}", "value": (i << 40) - 7} for i in range(size)]
    return {"kind": "enum", "name": "Level", "values": values}


def functions(count):
    return [echo(f"echo_{i}", "int64") for i in range(count)]


def classes(count):
    return [{"kind": "class", "name": f"Thing{i}"} for i in range(count)]


def packed_output(ferrule, run, library, expression):
    ferrule("pack", library, "--lang", "java")
    Path("Main.java").write_text(
        "import large.*; import static large.LargeModule.*; class Main {"
        f"public static void main(String[] a) {{ System.out.print({expression}); }} }}"
    )
    jars = os.pathsep.join(map(str, Path("dist").rglob("*[0-9].jar")))
    options = ["-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED", "-cp", jars]
    return run("java", *options, "Main.java")


def test_many_functions_and_a_long_enum(ferrule, run, build_module):
    members = [*functions(2000), echo("echo_level", LEVEL)]
    library = build_module({"name": "large", "types": [enum(4000)], "functions": members})
    calls = 'echo0(1) + echo1999(2) + " " + echoLevel(Level.LEVEL_3999).value()'
    assert packed_output(ferrule, run, library, calls) == f"3 {(3999 << 40) - 7}"


@pytest.mark.full
def test_the_most_methods_and_classes(ferrule, run, build_module):
    library = build_module(
        {"name": "large", "types": classes(2000), "functions": functions(10_000)}
    )
    assert packed_output(ferrule, run, library, "echo0(1) + echo9999(2)") == "3"


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (
            {"types": [enum(4001)]},
            "'Level' has 4,001 values, and a Java class file has room for 4,000",
        ),
        ({"types": classes(2001)}, "2,001 classes"),
        (
            {"functions": [{**each, "prototype": "f"} for each in functions(10_001)]},
            "10,001 methods",
        ),
    ],
    ids=["values", "classes", "methods"],
)
def test_a_limit_is_named(ferrule, contents, words):
    Path("large.json").write_text(json.dumps({"format": 1, "name": "large", **contents}))
    error = ferrule("gen", "large.json", "--lang", "java", "-o", "out", status=1).err
    assert words in " ".join(error.split())
