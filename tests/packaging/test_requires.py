"""A module whose class derives from another module's, packed with and without `--requires`."""

import json
import os
from pathlib import Path

import pytest

FIXTURES = Path(os.environ["FERRULE_FIXTURES"])
BASE, DERIVED = FIXTURES / "libfixture.so", FIXTURES / "libfixture_peer.so"
NAMES = """version = "2.1-rc.1"
python-package = "acme_shapes"
java-package = "com.acme.shapes"
maven-group = "com.acme"
csharp-namespace = "Acme.Shapes"
"""


@pytest.fixture
def pack(ferrule, tmp_path):
    """Packs both modules for one language. The consumer asks only for the second."""

    def both(language):
        folder = tmp_path / "author"
        folder.mkdir()
        (folder / "base.toml").write_text(NAMES)
        (folder / "derived.toml").write_text(f"requires = {json.dumps([str(BASE), 'base.toml'])}")
        for library, config in ((DERIVED, "derived.toml"), (BASE, "base.toml")):
            ferrule("pack", library, "--config", config, "--lang", language, cwd=folder)
        return folder / "dist"

    return both


def test_python(consumer, pack):
    program = """
import fixture_peer
triangle = fixture_peer.Triangle(2)
triangle.scale(2)
import acme_shapes
print(isinstance(triangle, acme_shapes.Shape), triangle.side(), acme_shapes.area_of(triangle))
"""
    assert consumer.python(pack("python"), ["fixture_peer"], program) == "True 4.0 8.0"


@pytest.mark.full
def test_java(consumer, pack):
    statements = """
var triangle = new fixture_peer.Triangle(2);
triangle.scale(2);
System.out.println(triangle.side() + " " + com.acme.shapes.FixtureModule.areaOf(triangle));"""
    dist = pack("java")
    assert "<version>2.1.0-rc.1</version>" in next(dist.rglob("fixture_peer-*.pom")).read_text()
    packages = ["fixture_peer:fixture_peer:0.1.0", "com.acme:fixture:2.1.0-rc.1"]
    assert consumer.java(dist, packages, statements) == "4.0 8.0"


@pytest.mark.full
def test_csharp(consumer, pack):
    statements = """
using var triangle = new FixturePeer.Triangle(2);
triangle.Scale(2);
Console.WriteLine($"{triangle.Side()} {Acme.Shapes.FixtureModule.AreaOf(triangle)}");"""
    assert consumer.csharp(pack("csharp"), ["FixturePeer:0.1.0"], statements) == "4 8"


def test_what_cannot_be_required_is_refused(ferrule, tmp_path):
    def refusal(required):
        command = ("gen", DERIVED, "--lang", "python", "-o", "out", "--requires", required)
        return ferrule(*command, cwd=tmp_path, status=1)

    signature = json.loads(ferrule("inspect", BASE, "--json", cwd=tmp_path))
    next(each for each in signature["types"] if each["name"] == "Shape")["layout"] = "other"
    (tmp_path / "stale.json").write_text(json.dumps(signature))
    assert "another layout of fixture.Shape" in refusal("stale.json")
    assert "needs another module" in refusal(DERIVED)
    assert "needs a module before base.toml" in refusal("base.toml")
    assert not (tmp_path / "out").exists()
