"""Awkward names and docs, checked by each language's real tools."""

import html
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

MARK = 'a */ b """ c <b> & d \\u000a e é模🙂 {@code'
DOC = f"{MARK}\n@param x \\users\\N{{x}} ''' ]]> --> {{{{ 1 }}}} /* \x00\x1b\u2028\r end\\"
TEXT = 'q"\\u0022\n\x00\u2028é🙂$"{x}'
WORDS = re.findall(
    r"\w+",
    """class lambda import int string object list dict str bytes float tuple bool type property
    self this new default event params ref value result args module function name close
    dispose retain to_string hash_code equals get_type wait clone finalize main java dev
    ferrule system typing record var yield await async größe shape size copy staticmethod
    overload hostile""",
)
TYPE_NAMES = re.findall(
    r"\w+",
    """String Object List Map Optional Record Enum Module System Override Exception Integer Long
    Function Type Any Callable Sequence NDArray PackedFunc Scope Instance Action Ferrule
    Hostile None TFloat32 Shape Math""",
)
ARRAY = {"kind": "array", "dtype": "float32", "shape": ["n */ <", None]}


def named(name):
    return {"kind": "named", "key": f"hostile.{name}"}


def entries(type_):
    return [{"name": word, "type": type_, "doc": DOC} for word in WORDS]


def members(owner):
    head = {"owner": f"hostile.{owner}", "doc": DOC}
    self_ = {"name": "self", "type": named(owner)}
    yield {**head, "name": owner, "role": "constructor", "result": named(owner)}
    for i, word in enumerate(WORDS):
        role = ("method", "getter", "static")[(i + len(owner)) % 3]
        params = [] if role == "static" else [self_]
        yield {
            **head,
            "name": f"{owner}.{word}",
            "role": role,
            "params": params,
            "result": "string",
        }


def hostile_signature():
    owners = ["Thing", "Gadget", "Machine", "Grid", "Field", "Canvas"]
    values = [{"name": w, "value": i - 2**63, "doc": DOC} for i, w in enumerate([*WORDS, "2d"])]
    types = [
        {"kind": "enum", "name": "Word", "doc": DOC, "values": values},
        {"kind": "record", "name": "Words", "doc": DOC, "fields": entries("string")},
        *({"kind": "class", "name": name, "doc": DOC} for name in owners[:3]),
        *({"kind": "array_class", "name": name, "array": ARRAY} for name in owners[3:]),
        *(
            {"kind": "record", "name": name, "fields": [{"name": name.lower(), "type": "int32"}]}
            for name in TYPE_NAMES
        ),
    ]
    strings = {"kind": "list", "item": "string"}
    everything = [
        *("int64", "float64", "bool", "bytes", "any", "module", ARRAY, strings, named("Word")),
        {"kind": "optional", "item": "int32"},
        {"kind": "map", "key": "string", "value": "int64"},
        {"kind": "tuple", "items": ["string", "int32"]},
        {"kind": "function", "params": ["string"], "result": "none"},
        {"kind": "function", "params": None, "result": "any"},
        *map(named, TYPE_NAMES),
    ]
    text = [{"name": "x", "type": "string", "default": TEXT, "doc": DOC}]
    functions = [
        *({"name": word, "doc": DOC, "params": text, "result": "string"} for word in WORDS),
        {"name": "parameters", "params": entries("string"), "result": "string"},
        {"name": "words", "params": [{"name": "x", "type": named("Words")}]},
        *(
            {"name": f"take{i}", "params": [{"name": "x", "type": each}], "result": each}
            for i, each in enumerate(everything)
        ),
        *(member for owner in owners for member in members(owner)),
    ]
    return {"name": "hostile", "doc": DOC, "types": types, "functions": functions}


@pytest.fixture(scope="module")
def hostile(build_module):
    return build_module(hostile_signature())


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def unpack(pattern, folder):
    (archive,) = Path("dist").rglob(pattern)
    with zipfile.ZipFile(archive) as contents:
        contents.extractall(folder)


def test_python(ferrule, hostile, pytestconfig):
    ferrule("pack", hostile, "--lang", "python")
    unpack("hostile-*.whl", ".")
    Path("use.py").write_text(
        "import hostile\n"
        f"assert hostile.class_() == hostile.list() == {TEXT!r}\n"
        f"assert {MARK!r} in (hostile.lambda_.__doc__ or '')\n"
        f"assert {MARK!r} in (hostile.__doc__ or '')\n"
        "assert hostile.take8(hostile.Word.CLASS) is hostile.Word.CLASS\n",
        encoding="utf-8",
    )
    run(sys.executable, "-W", "error", "use.py")
    import ferrule as runtime

    env = {**os.environ, "MYPYPATH": str(Path(runtime.__file__).parent.parent)}
    cache = f"--cache-dir={pytestconfig.cache.mkdir('mypy')}"
    run(sys.executable, "-m", "mypy", "--strict", cache, "use.py", "hostile", env=env)


def test_java(ferrule, hostile):
    ferrule("pack", hostile, "--lang", "java")
    unpack("hostile-*-sources.jar", "src")
    jars = [str(path) for path in Path("dist").rglob("*[0-9].jar")]
    runtime = os.pathsep.join(jar for jar in jars if "ferrule" in jar)
    common = ["-encoding", "UTF-8", "-Werror", "-cp", runtime, *Path("src").rglob("*.java")]
    run("javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-d", "classes", *common)
    run("javadoc", "-J-XX:TieredStopAtLevel=1", "-Xdoclint:all", "-quiet", "-d", "docs", *common)
    page = Path("docs/hostile/HostileModule.html").read_text(encoding="utf-8")
    assert MARK in html.unescape(page)

    Path("Use.java").write_text(
        "class Use { public static void main(String[] args) throws Exception {"
        '  System.out.write(hostile.HostileModule.class_().getBytes("UTF-8")); System.out.flush();'
        "} }"
    )
    assert run("java", "-XX:TieredStopAtLevel=1", "-cp", os.pathsep.join(jars), "Use.java") == TEXT


def test_csharp(ferrule, hostile):
    # pack compiles with nullable references on, and with warnings as errors.
    ferrule("pack", hostile, "--lang", "csharp")
    unpack("Hostile.*.nupkg", "package")
    (docs,) = Path("package").rglob("Hostile.xml")
    summaries = {
        member.get("name"): "".join(member.find("summary").itertext())
        for member in ElementTree.parse(docs).iter("member")
        if member.find("summary") is not None
    }
    assert MARK in summaries["M:Hostile.HostileModule.Class(System.String)"]
    assert MARK in summaries["T:Hostile.Thing"]
