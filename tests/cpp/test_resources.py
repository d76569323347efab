"""fr::resource, in copies of one library that is linked without an export list."""

import shutil
import subprocess
from pathlib import Path

import ferrule
import pytest

PREFIX = Path(ferrule.__file__).parent
SOURCE = """
#include <ferrule/ferrule.hpp>
FERRULE_MODULE(finder, m) {
  m.def("at_load", [path = ferrule::resource("first.txt")] { return path; });
  m.def("find", [](const std::string& name) { return ferrule::resource(name); });
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("resources") / "libfinder.so"
    command = ["c++", "-std=c++17", "-shared", "-fPIC", f"-I{PREFIX / 'include'}", "-xc++", "-"]
    command += [f"-L{PREFIX / 'lib'}", "-lferrule", "-o", path]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return path


def fill(folder):
    (folder / "more").mkdir(parents=True)
    (folder / "first.txt").touch()
    (folder / "more/模型.txt").touch()
    return folder


def load_copy(library, folder):
    resources = fill(folder / "libfinder.so.resources")
    return ferrule.load(shutil.copy(library, folder)), resources


def test_each_library_finds_its_own(library, tmp_path):
    for module, folder in [load_copy(library, tmp_path / name) for name in ("one", "mö del")]:
        assert module.at_load() == str(folder / "first.txt")
        assert module.find("more/模型.txt") == str(folder / "more/模型.txt")


def test_no_other_library_can_stand_in_for_the_lookup(library):
    shared = subprocess.check_output(["nm", "-DC", library], text=True)
    assert "ferrule::Value" in shared
    assert "ferrule::resource" not in shared


def test_a_host_may_name_the_folder(library, tmp_path):
    path, folder = shutil.copy(library, tmp_path), fill(tmp_path / "elsewhere")
    with pytest.raises(FileNotFoundError, match=r"first\.txt"):
        ferrule.load(path)
    with pytest.raises(ValueError, match="absolute"):
        ferrule.load(path, resources="elsewhere")
    assert ferrule.load(path, resources=str(folder)).at_load() == str(folder / "first.txt")


def test_a_name_is_that_of_a_file_in_the_folder(library, tmp_path):
    module, folder = load_copy(library, tmp_path)
    with pytest.raises(FileNotFoundError, match=r"no resource 'absent\.txt'"):
        module.find("absent.txt")
    with pytest.raises(ferrule.Error, match="more"):
        module.find("more")
    for name in "", "../libfinder.so", str(folder / "first.txt"), "more\\a", "C:a":
        with pytest.raises(ValueError, match="no name for a resource"):
            module.find(name)
    with pytest.raises(ValueError, match="NUL"):
        module.find("first.txt\0")
