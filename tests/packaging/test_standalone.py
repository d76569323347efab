"""Standalone packages: alone, and two of them beside the shared runtime in one process."""

import email
import hashlib
import json
import os
import struct
import sys
import zipfile
from pathlib import Path

import pytest
from ferrule_generator.support import installation

SOURCES = Path(__file__).parent / "sources"
FIXTURES = Path(os.environ["FERRULE_FIXTURES"])
#: In C#, the second would hide System.Math, System.Text and more from a runtime inside it.
ACME = ("--python-package=acme.core", "--java-package=com.acme.core", "--name=core")
ACME += ("--csharp-namespace=Acme.Math.Text.Type", "--nuget-id=Acme.Core")


@pytest.fixture(scope="module")
def packed(ferrule, tally, model, tmp_path_factory):
    """For a language: one module as `core`, standalone, and as `tally`, shared; and a model."""
    folder, done = tmp_path_factory.mktemp("author"), set()

    def pack(language):
        if language not in done:
            for options in ((tally, "--standalone", *ACME), (model, "--standalone"), (tally,)):
                said = ferrule("pack", *options, "--lang", language, cwd=folder)
                assert ("private feed" in said) == ("--standalone" not in options)
            done.add(language)
        return folder / "dist"

    return pack


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_wheel_has_the_runtime_but_not_the_command_and_asks_for_nothing(packed):
    (wheel,) = packed("python").rglob("acme_core-*.whl")
    files = contents(wheel)
    metadata = email.message_from_bytes(files["acme_core-0.1.0.dist-info/METADATA"])
    assert metadata.get_all("Requires-Dist") is None
    assert {name.split("/")[0] for name in files} == {"acme", "acme_core-0.1.0.dist-info"}
    assert "acme/__init__.py" not in files
    assert not [name for name in files if "generator" in name or "/include/" in name]
    assert any("licenses/pybind11" in name for name in files)


def test_the_wheel_of_a_small_module_is_small(ferrule, tmp_path):
    ferrule("pack", SOURCES / "imaging.cpp", "--standalone", "--lang=python", cwd=tmp_path)
    (wheel,) = (tmp_path / "dist").rglob("*.whl")
    assert wheel.stat().st_size <= 600_000


@pytest.mark.full
def test_auditwheel_finds_nothing_outside_a_wheel(run, packed):
    (wheel,) = packed("python").rglob("acme_core-*.whl")
    report = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))
    assert not report["external_libs"]


def test_python_alone(consumer, packed):
    program = """
import importlib.util, pickle, subprocess, sys, acme.core, wine
counter = acme.core.Counter(40)
counter.add(2, acme.core.Sign.PLUS)
stored = pickle.dumps((counter, acme.core.ramp(3), wine.Model(), acme.core.Sign.MINUS))
reader = '''
import pickle, sys
counter, ramp, model, sign = pickle.load(sys.stdin.buffer)
print(counter.total(), ramp[2], model.run([[3.0, 6.0]]).scores_raw_0[0, 1], sign.name)'''
subprocess.run([sys.executable, "-c", reader], input=stored, check=True)
print(importlib.util.find_spec("ferrule"), acme.core.echo())
"""
    printed = consumer.python(packed("python"), ["acme.core", "wine"], program)
    assert printed == "42 2.0 30.0 MINUS\nNone tally dev.ferrule global::Ferrule"


TOGETHER = """
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.{scope})
import {order}, ferrule, pickle
from acme import core
runtimes = core.ferrule, wine.ferrule, ferrule
before = [each.live().objects for each in runtimes]
counters = [core.Counter(0) for _ in range(5)] + [tally.Counter(0)]
assert [each.live().objects - n for each, n in zip(runtimes, before)] == [5, 0, 1]

values = core.ramp(2)
tally.twice(values)
scores = wine.Model().run(values.reshape(1, 2)).scores_raw_0
core.twice(scores[0])
assert core.apply(lambda n: n + tally.apply(lambda m: m + 1)) == 7
for wrong in (
    lambda: counters[0].add(1, tally.Sign.MINUS) or counters[0].add(-1, core.Sign.PLUS),
    lambda: core.Counter.total(counters[-1]),
    lambda: core.ferrule.load(os.path.join(tally.__path__[0], "libtally.so")),
):
    try:
        wrong()
    except (TypeError, ValueError, core.ferrule.Error) as error:
        print(type(error).__name__, end=" ")
restored = pickle.loads(pickle.dumps(counters[-2:]))
print(values[1], scores[0, 1], [type(each).__module__ for each in restored])
"""


@pytest.mark.parametrize(
    ("scope", "order"),
    [("RTLD_LOCAL", "acme.core, wine, tally"), ("RTLD_GLOBAL", "tally, wine, acme.core")],
)
def test_python_together(consumer, packed, scope, order):
    program = TOGETHER.format(scope=scope, order=order)
    printed = consumer.python(packed("python"), ["acme.core", "wine", "tally"], program)
    assert printed == "ValueError TypeError Error 2.0 16.0 ['acme.core', 'tally']"


@pytest.mark.full
def test_java_together(consumer, packed):
    statements = """
long before = Ferrule.live().objects();
var counter = new com.acme.core.Counter(40);
counter.add(2, com.acme.core.Sign.PLUS);
long added = Ferrule.live().objects() - before;
var values = com.acme.core.CoreModule.ramp(2);
tally.TallyModule.twice(TFloat32.wrap(values.asByteBuffer(), dev.ferrule.ndarray.Shape.of(2)));
long tensor = com.acme.core.ferrule.UnsafeArrays.toDLPack(values.reshape(1, 2));
var input = (wine.ferrule.TFloat32) wine.ferrule.UnsafeArrays.fromDLPack(tensor);
com.acme.core.CoreModule.twice(values);
try {
  var bytes = new java.io.ByteArrayOutputStream();
  new java.io.ObjectOutputStream(bytes).writeObject(new Object[] {counter, new wine.Model()});
  var stream = new java.io.ObjectInputStream(new java.io.ByteArrayInputStream(bytes.toByteArray()));
  Object[] read = (Object[]) stream.readObject();
  System.out.println(added + " " + ((com.acme.core.Counter) read[0]).total() + " "
      + ((wine.Model) read[1]).run(input).scoresRaw0().getFloat(0, 1) + " "
      + com.acme.core.CoreModule.apply(n -> n + tally.TallyModule.apply(m -> m + 1)) + " "
      + com.acme.core.CoreModule.echo());
} catch (Exception e) {
  throw new AssertionError(e);
}"""
    dist = packed("java")
    assert "dependency" not in next(dist.rglob("core-*.pom")).read_text()
    packages = ["com.acme.core:core:0.1.0", "wine:wine:0.1.0", "tally:tally:0.1.0"]
    printed = consumer.java(dist, packages, statements)
    assert printed == "0 42 16.0 7 tally dev.ferrule global::Ferrule"


@pytest.mark.full
def test_java_modules(run, packed, tmp_path):
    jars = os.pathsep.join(map(str, packed("java").rglob("*[0-9].jar")))
    (tmp_path / "module-info.java").write_text(
        "module app { requires com.acme.core; requires wine; requires tally;"
        " requires dev.ferrule; }"
    )
    (tmp_path / "Main.java").write_text("""package app;
class Main { public static void main(String[] args) {
  var input = wine.ferrule.TFloat32.vectorOf(3, 6).reshape(1, 2);
  System.out.println(com.acme.core.CoreModule.ramp(3).getFloat(2) + " "
      + tally.TallyModule.ramp(2).getFloat(1) + " "
      + new wine.Model().run(input).label().getLong(0));
} }""")
    run("javac", "-p", jars, "-d", "out", "module-info.java", "Main.java", cwd=tmp_path)
    printed = run("java", "-p", f"{jars}{os.pathsep}out", "-m", "app/app.Main", cwd=tmp_path)
    assert printed.endswith("2.0 1.0 1\n")


@pytest.mark.full
def test_csharp_together(consumer, packed, run):
    statements = """
long before = Runtime.Live().Objects;
using var counter = new Acme.Math.Text.Type.Counter(40);
counter.Add(2, Acme.Math.Text.Type.Sign.Plus);
long added = Runtime.Live().Objects - before;
using var values = Acme.Math.Text.Type.CoreModule.Ramp(2);
using var lease = values.Lease();
Tally.TallyModule.Twice(NDArray.Wrap(lease.Memory, 2));
nint tensor = Acme.Math.Text.Type.Ferrule.UnsafeArrays.ToDLPack(values.Reshape(1, 2));
var input = (Wine.Ferrule.NDArray<float>)Wine.Ferrule.UnsafeArrays.FromDLPack(tensor);
Acme.Math.Text.Type.CoreModule.Twice(values);
Console.WriteLine($"{added} {counter.Total()} {new Wine.Model().Run(input).ScoresRaw0[0, 1]} "
    + Acme.Math.Text.Type.CoreModule.Apply(n => n + Tally.TallyModule.Apply(m => m + 1)) + " "
    + Acme.Math.Text.Type.CoreModule.Echo());"""
    dist = packed("csharp")
    assert (
        b"<dependency " not in contents(next(dist.rglob("Acme.Core.*.nupkg")))["Acme.Core.nuspec"]
    )
    printed = consumer.csharp(dist, ["Acme.Core:0.1.0", "Wine:0.1.0", "Tally:0.1.0"], statements)
    assert printed == "0 42 16 7 tally dev.ferrule global::Ferrule"

    # A host program that links libferrule gives its own to every module, and so to every wrapper.
    env = {**os.environ, "LD_PRELOAD": str(installation.part("lib/libferrule.so"))}
    printed = run("dotnet", consumer.folder / "out/Consumer.dll", env=env)
    assert printed.startswith("1 42 16 7 ")


def test_a_bundled_library_uses_its_own_packages_runtime(ferrule, consumer, run, tmp_path):
    (tmp_path / "vendor.c").write_text("""#include <ferrule/ferrule.h>
        int vendor_answer(void) { return (int)((size_t)ferrule_abi_version >> 12); }""")
    flags = [f"-I{installation.part('include')}", f"-L{installation.part('lib')}", "-lferrule"]
    run("cc", "-shared", "-fPIC", "vendor.c", *flags, "-o", "libvendor.so", cwd=tmp_path)
    for name in ("one", "two"):
        options = [f'-DNAME="{name}"', "-L.", "-lvendor", "--lang=python", "--standalone"]
        ferrule("pack", SOURCES / "answer.c", *options, cwd=tmp_path)
    program = "import one, two; print(one.answer() != two.answer())"
    assert consumer.python(tmp_path / "dist", ["one", "two"], program) == "True"


@pytest.mark.full
def test_a_module_loads_its_model_with_its_own_plug_in(ferrule, consumer, model, tmp_path):
    (tmp_path / "title.txt").write_text("Reads.")
    options = ["--resource=title.txt", "--resource", model, "--standalone", "--lang=csharp"]
    ferrule("pack", SOURCES / "reader.cpp", *options, "--", "-O0", cwd=tmp_path)
    # The shared plug-in then lies beside the private runtime, which must pass it over.
    ferrule("pack", model, "--lang=csharp", cwd=tmp_path)
    statements = """Console.WriteLine(Reader.ReaderModule.Score(3, 6) + " "
        + new Wine.Model().Run(NDArray.From([3f, 6], 1, 2)).Label[0]);"""
    assert consumer.csharp(tmp_path / "dist", ["Reader:0.1.0", "Wine:0.1.0"], statements) == "30 1"


@pytest.mark.full
def test_macos_libraries_name_the_private_runtime_and_are_signed_again(ferrule, tmp_path):
    import lief

    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 42; }")
    options = ["--standalone", "--target=osx-arm64", "--lang=java"]
    ferrule("pack", SOURCES / "answer.c", "vendor.c", *options, cwd=tmp_path)
    files = contents(next(tmp_path.rglob("answer-0.1.0.jar")))
    libraries = {Path(name).name: data for name, data in files.items() if name.endswith(".dylib")}
    (runtime,) = set(libraries) - {"libanswer.dylib", "libferrule_jni.dylib"}
    for data in libraries.values():
        universal = lief.MachO.parse(data)
        image = universal.at(0)
        names = [each.name for each in image.libraries]
        assert f"@rpath/{runtime}" in names and "@rpath/libferrule.dylib" not in names
        # The first blob is the code directory, which has a hash of each page before the signature.
        start = image.code_signature.data_offset
        directory = start + struct.unpack_from(">I", data, start + 16)[0]
        magic, hashes, count, limit, bits = struct.unpack_from(">I12xI8xII3xB", data, directory)
        pages = [data[at : min(at + (1 << bits), limit)] for at in range(0, limit, 1 << bits)]
        assert (magic, limit, count) == (0xFADE0C02, start, len(pages))
        assert data.startswith(
            b"".join(hashlib.sha256(each).digest() for each in pages), directory + hashes
        )


@pytest.fixture
def pack_pair(ferrule, tmp_path):
    """Packs a module, and one whose class derives from that one's."""

    def both(language):
        folder = tmp_path / "author"
        folder.mkdir()
        (folder / "base.toml").write_text('standalone = true\nname = "shapes"')
        base = FIXTURES / "libfixture.so"
        ferrule("pack", base, "--config=base.toml", "--lang", language, cwd=folder)
        options = ("--standalone", "--requires", base, "--requires=base.toml", "--lang", language)
        ferrule("pack", FIXTURES / "libfixture_peer.so", *options, cwd=folder)
        return folder / "dist"

    return both


def test_python_shares_the_runtime_of_a_required_package(consumer, pack_pair):
    program = """
import fixture_peer
triangle = fixture_peer.Triangle(2)
triangle.scale(2)
import shapes
print(isinstance(triangle, shapes.ferrule.Instance), shapes.area_of(triangle))
"""
    dist = pack_pair("python")
    assert not [name for name in contents(next(dist.rglob("*peer*.whl"))) if "/ferrule/" in name]
    assert consumer.python(dist, ["fixture_peer"], program) == "True 8.0"


@pytest.mark.full
def test_java_shares_the_runtime_of_a_required_package(consumer, pack_pair):
    statements = """
Instance triangle = new fixture_peer.Triangle(2);
System.out.println(shapes.ShapesModule.areaOf((shapes.Shape) triangle));"""
    packages = ["fixture_peer:fixture_peer:0.1.0", "shapes:shapes:0.1.0"]
    assert consumer.java(pack_pair("java"), packages, statements, "shapes.ferrule") == "2.0"


@pytest.mark.full
def test_csharp_shares_the_runtime_of_a_required_package(consumer, pack_pair):
    statements = """
using Instance triangle = new FixturePeer.Triangle(2);
Console.WriteLine(Shapes.ShapesModule.AreaOf((Shapes.Shape)triangle));"""
    dist = pack_pair("csharp")
    assert consumer.csharp(dist, ["FixturePeer:0.1.0"], statements, "Shapes.Ferrule") == "2"


def test_what_cannot_share_a_runtime_is_refused(ferrule, tally, tmp_path):
    def refusal(*options):
        command = ("pack", FIXTURES / "libfixture_peer.so", "--lang=python", *options)
        return ferrule(*command, cwd=tmp_path, status=1)

    (tmp_path / "alone.toml").write_text("standalone = true")
    (tmp_path / "shared.toml").write_text("")
    base = f"--requires={FIXTURES / 'libfixture.so'}"
    assert "add --standalone" in refusal(base, "--requires=alone.toml")
    assert "standalone = true" in refusal(base, "--requires=shared.toml", "--standalone")
    assert "each has its own runtime" in refusal(base, f"--requires={tally}", "--standalone")
    assert "keeps the name 'ferrule'" in refusal("--standalone", "--class-name=Ferrule")
    assert not (tmp_path / "dist").exists()


@pytest.mark.full
def test_a_java_package_whose_name_starts_an_annotations_text(ferrule, tally, tmp_path):
    ferrule("pack", tally, "--lang=java", "--java-package=serial", cwd=tmp_path)
    assert "serial/Counter.class" in contents(next(tmp_path.rglob("tally-0.1.0.jar")))
