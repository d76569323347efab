"""Files that travel with a module, a model among them."""

import random
import shutil
import zipfile
from pathlib import Path

import pytest

READER = Path(__file__).parent / "sources/reader.cpp"
ODD_NAME = "data/dé jà/50% +a;b.txt"


@pytest.fixture(scope="module")
def built(ferrule, model, tmp_path_factory):
    """libreader.so and its resources, whose originals are gone."""
    folder = tmp_path_factory.mktemp("resources")
    originals = shutil.copytree(model.parent, folder / "originals")
    (originals / ODD_NAME).parent.mkdir(parents=True)
    (originals / ODD_NAME).write_text("odd\n")
    (originals / "blob").write_text("Reads files.\n")
    (originals / "title.txt").symlink_to("blob")
    options = [f"--resource={each}" for each in ("title.txt", "data/", "wine.onnx")]
    ferrule("build", READER, *options, "-o", "../libreader.so", "--", "-O0", cwd=originals)
    shutil.rmtree(originals)
    return folder / "libreader.so"


def use_in_python(consumer, dist, more=""):
    program = f"import reader; print(reader.read({ODD_NAME!a}), reader.score(3, 6){more})"
    return consumer.python(dist, ["reader"], program)


def use_in_java(consumer, dist):
    module = "reader.ReaderModule"
    statements = f'System.out.println({module}.read("{ODD_NAME}") + " " + {module}.score(3, 6));'
    return consumer.java(dist, ["reader:reader:0.1.0"], statements)


def use_in_csharp(consumer, dist):
    module = "Reader.ReaderModule"
    statements = f'Console.WriteLine({module}.Read("{ODD_NAME}") + " " + {module}.Score(3, 6));'
    return consumer.csharp(dist, ["Reader:0.1.0"], statements)


def test_a_built_module_finds_its_resources(ferrule, built):
    assert "Reads files." in ferrule("inspect", built)
    assert ferrule("run", built, "score", "x=3", "y=6") == "30.0\n"
    assert "absent.txt" in ferrule("run", built, "read", "name=absent.txt", status=1)


def test_python(ferrule, built, consumer, tmp_path):
    ferrule("pack", built, "--lang", "python", cwd=tmp_path)
    assert use_in_python(consumer, tmp_path / "dist") == "odd 30.0"


@pytest.mark.full
def test_java_and_csharp_get_the_plug_in_too(ferrule, built, consumer, tmp_path):
    ferrule("pack", built, "--lang", "java,csharp", cwd=tmp_path)
    assert use_in_java(consumer, tmp_path / "dist") == "odd 30.0"
    assert use_in_csharp(consumer, tmp_path / "dist") == "odd 30"


@pytest.mark.full
def test_a_minimal_plug_in_serves_a_resource(ferrule, built, consumer, tmp_path):
    ferrule("pack", built, "--minimal", cwd=tmp_path)
    dist = tmp_path / "dist"
    assert not [*dist.rglob("ferrule-onnx*"), *dist.rglob("Ferrule.Onnx*")]
    assert use_in_java(consumer, dist) == "odd 30.0"
    assert use_in_csharp(consumer, dist) == "odd 30"
    more = ", 'libreader_onnx' in open('/proc/self/maps').read()"
    assert use_in_python(consumer, dist, more) == "odd 30.0 True"


def test_pack_takes_resources_from_the_config_file(ferrule, built, model, tmp_path):
    shutil.copy(built, tmp_path)
    shutil.copytree(model.parent, tmp_path / "models")
    (tmp_path / "title.txt").write_text("Another title.\n")
    (tmp_path / "ferrule.toml").write_text('resources = ["title.txt"]\nlang = ["python"]')
    ferrule("pack", built.name, "--resource", "models", cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.rglob("reader-*.whl"))) as wheel:
        assert b"Summary: Another title." in wheel.read("reader-0.1.0.dist-info/METADATA")
        for name in ("wine.onnx", "wine.data"):
            stored = wheel.read(f"reader/libreader.so.resources/models/{name}")
            assert stored == (model.parent / name).read_bytes()
    assert "differ, but both are" in ferrule("pack", built, cwd=tmp_path, status=1)


def test_only_what_shrinks_is_compressed(ferrule, small_module, tmp_path):
    files = {"noise": random.Random(0).randbytes(9 << 20), "zeros": bytes(9 << 20)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    options = (f"--resource={name}" for name in files)
    ferrule("pack", small_module, *options, "--lang=python", cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.rglob("answer-*.whl"))) as wheel:
        entries = [wheel.getinfo(f"answer/libanswer.so.resources/{name}") for name in files]
        assert [wheel.read(entry) for entry in entries] == list(files.values())
    assert [entry.compress_type for entry in entries] == [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]


def test_build_drops_a_resource_that_is_no_longer_named(ferrule, tmp_path):
    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 1; }")
    for name in ("first", "second"):
        (tmp_path / name).touch()
        sources = (READER.with_name("answer.c"), "vendor.c")
        ferrule("build", *sources, "--resource", name, "-o", "m.so", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "m.so.resources").iterdir()] == ["second"]
