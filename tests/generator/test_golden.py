"""Generated code, file for file. FERRULE_UPDATE_GOLDEN=1 accepts a change, for review in git."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "golden"
LANGUAGES = ["python", "java", "csharp"]


def tree(root):
    paths = (path for path in Path(root).rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in paths}


def check(actual, name):
    if os.environ.get("FERRULE_UPDATE_GOLDEN"):
        shutil.rmtree(GOLDEN / name, ignore_errors=True)
        shutil.copytree(actual, GOLDEN / name)
    assert tree(actual) == tree(GOLDEN / name)


@pytest.mark.parametrize("language", LANGUAGES)
def test_wrappers(ferrule, sample, language):
    ferrule("gen", sample, "--lang", language, "-o", "out")
    check("out", language)


def test_python_has_no_doc_that_the_author_did_not_write(ferrule, run, build_module):
    thing = {"kind": "named", "key": "bare.Thing"}
    member = {"owner": "bare.Thing", "params": [{"name": "self", "type": thing}]}
    value = [*member["params"], {"name": "value", "type": "bool"}]
    types = [
        {"kind": "enum", "name": "Empty", "values": []},
        {"kind": "enum", "name": "Side", "values": [{"name": "left", "value": 0}]},
        {"kind": "record", "name": "Unit", "fields": []},
        {"kind": "class", "name": "Handle"},
        {"kind": "class", "name": "Thing", "doc": " "},
    ]
    functions = [
        {"name": "echo", "params": [{"name": "x", "type": "int32"}], "result": "int32"},
        {**member, "name": "Thing.poke", "role": "method"},
        {**member, "name": "Thing.on", "role": "setter", "params": value},
    ]
    library = build_module({"name": "bare", "types": types, "functions": functions})
    ferrule("gen", library, "--lang", "python", "-o", ".")
    for name in ("__init__.py", "__init__.pyi"):
        text = Path("bare", name).read_text()
        compile(text, name, "exec")
        assert '"""' not in text
    shutil.copy(library, "bare/libbare.so")
    program = "import bare, inspect; print(bare.echo(5), inspect.signature(bare.echo))"
    assert run(sys.executable, "-c", program) == "5 (x)\n"


def test_inspect(ferrule, sample):
    Path("out").mkdir()
    Path("out/sample.txt").write_text(ferrule("inspect", sample).out)
    check("out", "inspect")


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_saved_signature_gives_the_same_in_another_process(ferrule, sample, language):
    Path("saved.json").write_text(ferrule("inspect", sample, "--json").out)
    command = [sys.executable, "-m", "ferrule_generator", "gen", "saved.json", "--lang", language]
    subprocess.run([*command, "-o", "out"], check=True, env={**os.environ, "PYTHONHASHSEED": "7"})
    assert tree("out") == tree(GOLDEN / language)
