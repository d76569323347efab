"""What `pack` does when something is missing, goes wrong or is done twice."""

import os
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

SOURCES = Path(__file__).parent / "sources"
NO_TOOLCHAINS = {"PATH": "", "JAVA_HOME": "", "DOTNET_ROOT": ""}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tree(root):
    paths = Path(root).rglob("*")
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}


def fake(name, script):
    """An environment in which a program is this shell script."""
    path = Path("tools/bin", name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"PATH": f"{path.parent}:{os.environ['PATH']}", "JAVA_HOME": ""}


def test_without_toolchains_the_other_languages_are_packed(ferrule, small_module):
    output = ferrule("pack", small_module, env=NO_TOOLCHAINS)
    assert "Left out Java: no JDK was found; install a JDK" in output
    assert "Left out C#: no dotnet was found; install .NET SDK" in output
    assert [path.name for path in Path("dist").iterdir()] == ["python"]


@pytest.mark.parametrize(("language", "message"), [("java", "no JDK"), ("csharp", "no dotnet")])
def test_a_language_that_was_asked_for_is_never_left_out(ferrule, small_module, language, message):
    arguments = ["pack", small_module, "--lang", f"python,{language}"]
    assert message in ferrule(*arguments, env=NO_TOOLCHAINS, status=1)
    assert not Path("dist").exists()


def test_an_old_jdk_and_a_dotnet_without_an_sdk_count_as_missing(ferrule, small_module):
    fake("dotnet", "")
    output = ferrule("pack", small_module, env=fake("javac", "echo '  java.version = 11.0.2'"))
    assert "is version 11.0.2; install a JDK, version 17" in output
    assert "has no SDK" in output


def test_a_failed_pack_leaves_an_earlier_dist_intact(ferrule, small_module):
    ferrule("pack", small_module, "--lang", "python")
    before = tree("dist")
    again = ["pack", small_module, "--description", "Changed.", "--lang"]

    Path("bad.c").write_text("int f(void) { return undeclared_name; }\n")
    assert "undeclared_name" in ferrule("pack", "bad.c", "--lang", "python", status=1)
    assert tree("dist") == before

    broken = fake(
        "dotnet", '[ "$1" = --list-sdks ] && echo "8.0.1 [/sdk]" || { echo full; exit 1; }'
    )
    assert "dotnet build failed: full" in ferrule(*again, "python,csharp", env=broken, status=1)
    assert tree("dist") == before

    # Here the module's wheel has been replaced by the time that the runtime's fails.
    (runtime,) = Path("dist/python").glob("ferrule-*.whl")
    runtime.unlink()
    runtime.mkdir()
    before = tree("dist")
    assert "is not a file" in ferrule(*again, "python", status=1)
    assert tree("dist") == before


def test_pack_keeps_other_files_and_removes_only_a_rival_wheel(ferrule, small_module):
    kept = ["notes.txt", "answer-0.0.9-py3-none-any.whl", "answer-0.1.0-py3-none-win_amd64.whl"]
    Path("dist/python").mkdir(parents=True)
    for name in (*kept, "answer-0.1.0-py3-none-any.whl"):
        Path("dist/python", name).write_text("earlier")
    ferrule("pack", small_module, "--lang", "python")
    assert {name for name, data in tree("dist/python").items() if data == b"earlier"} == set(kept)


def test_a_config_file_is_read_from_its_own_folder(ferrule, small_module):
    Path("project").mkdir()
    shutil.copy(small_module, "project/m.so")
    Path("project/ferrule.toml").write_text(
        'inputs = ["m.so"]\nlang = ["python"]\noutput = "out"\nversion = "1"\nname = "oracle"\n',
        encoding="utf-8-sig",
        newline="\r\n",
    )
    ferrule("pack", "--config", "project/ferrule.toml", "--version", "2")
    assert len(list(Path("project/out/python").glob("oracle-2.0.0-*.whl"))) == 1


def test_the_same_inputs_give_the_same_bytes(ferrule, small_module):
    ferrule("pack", small_module, "-o", "first")
    shutil.copy(small_module, "libother.so")
    output = ferrule("pack", "libother.so", "-o", "second", env={"TZ": "Asia/Tokyo"}, umask=0o077)
    assert ", once" not in output
    assert {"maven", "nuget", "python"} <= tree("first").keys()
    assert tree("first") == tree("second")


@pytest.mark.full
def test_the_same_sources_give_the_same_bytes_in_another_folder_with_a_new_cache(ferrule, tmp_path):
    for name in ("first", "the second"):
        shutil.copytree(SOURCES, name)
        env = {"FERRULE_CACHE": str(tmp_path / name / "cache")}
        ferrule("pack", tmp_path / name / "imaging.cpp", cwd=name, env=env)
    assert tree("first/dist") == tree("the second/dist")


@pytest.mark.full
def test_a_damaged_shared_or_unwritable_cache_is_not_used(ferrule, small_module, tmp_path):
    def rebuilds(cache):
        env = {"FERRULE_CACHE": str(tmp_path / cache)}
        return ", once" in ferrule("pack", small_module, "--lang", "csharp", env=env)

    assert rebuilds("cache")
    assert not rebuilds("cache")
    expected = tree("dist")
    (entry,) = Path("cache").rglob("*.zip")
    data = bytearray(entry.read_bytes())
    data[len(data) // 4] ^= 0xFF
    entry.write_bytes(data)
    assert rebuilds("cache")
    entry.parent.chmod(0o777)
    assert rebuilds("cache")
    Path("file").touch()
    assert rebuilds("file")
    assert tree("dist") == expected


@pytest.mark.full
def test_the_maven_index_lists_every_version(ferrule, small_module):
    for version in ("1.10.0", "1.9.0", "1.10.0-rc.1"):
        ferrule("pack", small_module, "--lang", "java", "--version", version)
    index = ElementTree.parse("dist/maven/answer/answer/maven-metadata.xml")
    assert [each.text for each in index.iter("version")] == ["1.9.0", "1.10.0-rc.1", "1.10.0"]
    with zipfile.ZipFile("dist/maven/answer/answer/1.9.0/answer-1.9.0.jar") as jar:
        assert b"Automatic-Module-Name: answer" in jar.read("META-INF/MANIFEST.MF")
