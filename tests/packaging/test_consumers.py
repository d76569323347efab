"""A C++ file and a model, packed into one folder and used together from each language."""

import email
import io
import json
import re
import sys
import zipfile
from importlib import resources
from pathlib import Path
from xml.etree import ElementTree

import pytest
from elftools.elf.elffile import ELFFile

CHECKOUT = Path(__file__).parents[2]
DESCRIPTION = 'Pixels <b> & "more": ü 🙂 ]]>'


@pytest.fixture(scope="module")
def dist(ferrule, model, tmp_path_factory):
    project = tmp_path_factory.mktemp("author")
    (project / "ferrule.toml").write_text(
        f"inputs = [{json.dumps(str(Path(__file__).parent / 'sources/imaging.cpp'))}]\n"
        f"description = '''{DESCRIPTION}\nRequires-Dist: other'''\n"
        'version = "1.2-rc.3"\nlicense = "MIT"\nurl = "https://example.org/?a=1&b=2"\n'
        'authors = ["The imaging project"]\n',
        encoding="utf-8",
    )
    assert re.search(r"dist/nuget: Imaging 1.2.0-rc.3, for net\d+\.0", ferrule("pack", cwd=project))
    ferrule("pack", model, "-o", project / "dist", cwd=model.parent.parent)
    return project / "dist"


def contents(dist, pattern):
    (path,) = dist.rglob(pattern)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_python(consumer, dist):
    program = """
import array, imaging, wine
values = array.array("f", [1, 2])
imaging.scale(values, factor=3.0)
results = wine.Model().run(input_1=[values.tolist()])
print(values[1], imaging.ramp(4)[3], results.label[0], results.scores_raw_0[0, 1])
"""
    assert consumer.python(dist, ["imaging==1.2.0rc3", "wine"], program) == "6.0 3.0 1 30.0"


def test_the_runtimes_wheel_has_the_command_and_says_what_that_needs(consumer, run, dist, model):
    consumer.python(dist, ["ferrule"], "import ferrule")
    command = consumer.folder / "venv/bin/ferrule"
    assert "model wine" in run(command, "inspect", model, env={})
    assert "'ferrule[command]'" in run(command, "pack", model, env={}, status=1)


def test_java(consumer, dist):
    statements = """
try (TFloat32 values = TFloat32.vectorOf(1, 2); wine.Model model = new wine.Model()) {
  imaging.ImagingModule.scale(values, 3f);
  var results = model.run(values.reshape(1, 2));
  System.out.println(values.getFloat(1) + " " + imaging.ImagingModule.ramp(4).getFloat(3) + " "
      + results.label().getLong(0) + " " + results.scoresRaw0().getFloat(0, 1) + " "
      + ((TFloat32) dev.ferrule.onnx.Ops.mul(values, values)).getFloat(1));
}"""
    packages = ["imaging:imaging:1.2.0-rc.3", "wine:wine:0.1.0"]
    assert consumer.java(dist, packages, statements) == "6.0 3.0 1 30.0 36.0"


def test_csharp(consumer, dist):
    statements = """
using NDArray<float> values = NDArray.From(new float[] { 1, 2 }, 2);
using var model = new Wine.Model();
Imaging.ImagingModule.Scale(values, factor: 3f);
var results = model.Run(input1: values.Reshape(1, 2));
var squares = (NDArray<float>)Ferrule.Onnx.Ops.Mul(values, values);
Console.WriteLine($"{values[1]} {Imaging.ImagingModule.Ramp(4)[3]} {results.Label[0]} "
    + $"{results.ScoresRaw0[0, 1]} {squares[1]}");"""
    assert consumer.csharp(dist, ["Imaging:1.2.0-rc.3", "Wine:0.1.0"], statements) == "6 3 1 30 36"


def test_metadata_reaches_every_package_as_text(dist):
    description, url = f"{DESCRIPTION} Requires-Dist: other", "https://example.org/?a=1&b=2"
    text = contents(dist, "imaging-*.whl")["imaging-1.2.0rc3.dist-info/METADATA"].decode()
    wheel = email.message_from_string(text)
    assert [each.partition(">")[0] for each in wheel.get_all("Requires-Dist")] == ["ferrule"]
    pom = ElementTree.parse(next(dist.rglob("imaging-*.pom")))
    nuspec = ElementTree.fromstring(contents(dist, "Imaging.*.nupkg")["Imaging.nuspec"])
    for found in (
        [wheel["Summary"], wheel["Project-URL"].partition(", ")[2], wheel["License-Expression"]],
        [pom.findtext(f".//{{*}}{tag}") for tag in ("description", "url", "license/{*}name")],
        [nuspec.findtext(f".//{{*}}{tag}") for tag in ("description", "projectUrl", "license")],
    ):
        assert found == [description, url, "MIT"]


def test_every_jar_has_its_sources_and_javadoc(dist):
    for name in ("imaging", "wine", "ferrule", "ferrule-ndarray", "ferrule-onnx"):
        assert any(each.endswith(".java") for each in contents(dist, f"{name}-[0-9]*-sources.jar"))
        assert "index.html" in contents(dist, f"{name}-[0-9]*-javadoc.jar")


def test_all_three_packages_hold_the_same_binary(dist):
    binaries = [
        data
        for pattern in ("imaging-*.whl", "imaging-*[0-9].jar", "Imaging.*.nupkg")
        for name, data in contents(dist, pattern).items()
        if name.endswith(".so")
    ]
    assert binaries == [binaries[0]] * 3


def test_binaries_are_stripped_have_no_build_paths_and_come_with_notices(dist):
    libraries = 0
    for path in (*dist.rglob("*.whl"), *dist.rglob("*[0-9].jar"), *dist.rglob("*.nupkg")):
        files = contents(dist, path.name)
        for name, data in files.items():
            for folder in (CHECKOUT, dist.parent):
                assert f"{folder}/".encode() not in data, f"{name} in {path.name}"
            if name.endswith(".so"):
                libraries += 1
                assert not ELFFile(io.BytesIO(data)).get_section_by_name(".symtab"), name
                assert any("licenses/" in each and "dlpack" in each.lower() for each in files)
        has_pybind11 = any("licenses/pybind11" in each for each in files)
        assert has_pybind11 == path.match("ferrule-*.whl")
    assert libraries >= 10


def test_twine_accepts_the_wheels(run, dist):
    output = run(
        sys.executable, "-m", "twine", "--no-color", "check", "--strict", *dist.rglob("*.whl")
    )
    assert output.count("PASSED") == 3


def test_wheel_tags_match_the_symbols_that_the_binaries_need(run, dist, tmp_path):
    assert (dist / "python/wine-0.1.0-py3-none-any.whl").exists()
    for pattern in ("imaging-*.whl", "ferrule-*.whl"):
        needed = [17]
        for name, data in contents(dist, pattern).items():
            if name.endswith(".so"):
                (tmp_path / "library").write_bytes(data)
                listing = run("readelf", "--version-info", tmp_path / "library")
                assert "GLIBCXX" not in listing
                needed += map(int, re.findall(r"Name: GLIBC_2\.(\d+)", listing))
        assert f"-manylinux_2_{max(needed)}_" in next(dist.rglob(pattern)).name


@pytest.mark.full
@pytest.mark.parametrize(
    ("pattern", "verdict", "outside"),
    [("imaging-*.whl", "sym_tag", ["libferrule.so"]), ("ferrule-*.whl", "overall_tag", [])],
)
def test_auditwheel_confirms_the_glibc_version(run, dist, pattern, verdict, outside):
    (wheel,) = dist.rglob(pattern)
    report = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))
    # It cannot know that a module's wheel gets libferrule.so from the runtime's.
    assert list(report["external_libs"]) == outside
    # A tag may name any glibc, and auditwheel gives the first of its policies that covers that.
    listing = resources.files("auditwheel") / "policy/manylinux-policy.json"
    policies = json.loads(listing.read_bytes())
    known = [int(each["name"].rpartition("_")[2]) for each in policies if each["priority"]]
    glibc, machine = wheel.stem.partition("-manylinux_2_")[2].split("_", 1)
    assert report[verdict] == f"manylinux_2_{min(n for n in known if n >= int(glibc))}_{machine}"
