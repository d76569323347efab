"""The public surface is what the baselines say, and a change to it is noticed."""

import shutil
import zipfile

import ferrule as runtime
import listings
import pytest
from current import PREFIX
from ferrule_generator import cli
from listers import command, functions, headers, python


@pytest.mark.parametrize("name", listings.LISTERS)
def test_the_surface_is_its_baseline(build, name):
    if complaint := listings.complaint(name, listings.LISTERS[name](build)):
        pytest.fail(complaint, pytrace=False)


def assert_breaks(name, lines, part):
    lines = list(lines)
    assert listings.complaint(name, lines).startswith("This breaks")
    assert all(part in line for line in listings.compare(name, lines)[0])


def test_a_java_class_may_stop_being_final_but_not_start():
    lines = listings.baseline("java").read_text(encoding="utf-8").splitlines()
    assert_adds("java", [each.replace("Scope: final class", "Scope: class") for each in lines])
    closed = (each.replace("Instance: class", "Instance: final class") for each in lines)
    assert_breaks("java", closed, "Instance: class")


def assert_adds(name, lines):
    assert listings.UPDATE in listings.complaint(name, lines)


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "broken"),
    [
        ("c", "ferrule.h", "FERRULE_MAP = 38", "FERRULE_MAP = 43", "FERRULE_MAP"),
        ("c", "ferrule.h", "LOAD_MAPPED 1u", "LOAD_MAPPED 2u", "FERRULE_LOAD_MAPPED"),
        ("c", "ferrule.h", "uint64_t view_arguments", "uint32_t view_arguments", "view_arguments"),
        ("c", "onnx.h", "onnx_index(int64_t", "onnx_index(int32_t", "ferrule_onnx_index"),
        ("c", "ferrule.h", "FERRULE_ERROR = 42", "FERRULE_ERROR = 42, FERRULE_NEW", None),
        ("cpp", "cxx/array.hpp", "NDArray copy() const", "NDArray copy()", "NDArray::copy"),
        ("cpp", "cxx/array.hpp", "flip(int axis)", "flip(int axis, bool = false)", None),
        ("cpp", "cxx/stop.hpp", "on_stop(F", "when_stopped(F", "StopToken::on_stop"),
    ],
)
def test_a_changed_header_is_noticed(tmp_path, name, file, old, new, broken):
    include = shutil.copytree(PREFIX / "include", tmp_path / "include")
    header = include / "ferrule" / file
    header.write_text(header.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    lines = getattr(headers, name)(include)
    assert_breaks(name, lines, broken) if broken else assert_adds(name, lines)


@pytest.mark.parametrize(
    ("name", "lister", "function"),
    [("builtins", functions.builtins, "ferrule.cast"), ("onnx", functions.plugin, "load_bytes")],
)
def test_a_changed_function_is_noticed(monkeypatch, name, lister, function):
    lines = functions.lines

    def with_parameter(**parameter):
        def changed(scope, signature):
            for each in signature["functions"]:
                each["params"] += [parameter] * (each["name"] == function)
            return lines(scope, signature)

        monkeypatch.setattr(functions, "lines", changed)
        return lister()

    assert_breaks(name, with_parameter(name="more", type="bool"), function)
    assert_adds(name, with_parameter(name="more", type="bool", default=False))


def test_a_changed_python_function_is_noticed(monkeypatch):
    monkeypatch.setattr(runtime, "lookup_function", lambda key: None)
    assert_breaks("python", python.package(), "lookup_function")
    monkeypatch.setattr(runtime, "lookup_function", lambda name, default=None: None)
    assert_adds("python", python.package())


def test_a_changed_command_is_noticed(monkeypatch):
    parser = cli._parser()
    monkeypatch.setattr(cli, "_parser", lambda: parser)
    flag = parser.add_argument("--more")
    assert_adds("command", command.command())
    flag.required = True
    assert_breaks("command", command.command(), "ferrule: takes")


def test_a_changed_jar_is_noticed(build, tmp_path):
    jars = [tmp_path / jar.name for jar in build.jars if "onnx" not in jar.name]
    for jar in jars:
        (original,) = (each for each in build.jars if each.name == jar.name)
        with zipfile.ZipFile(original) as old, zipfile.ZipFile(jar, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"lookupFunction", b"lookUpFunction"))
    assert_breaks("java", listings.java(build, jars), "lookupFunction")


def test_a_changed_assembly_is_noticed(build, tmp_path):
    data = (build.application / "Ferrule.dll").read_bytes()
    (tmp_path / "Ferrule.dll").write_bytes(data.replace(b"LookupFunction", b"LookUpFunction"))
    assert_breaks("csharp", listings.csharp(build, tmp_path / "Ferrule.dll"), "LookupFunction")
