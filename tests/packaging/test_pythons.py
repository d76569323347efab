"""`--python` with headers that the author gives. tests/platforms runs what is built for others."""

import sys
import sysconfig
from pathlib import Path

import from_conda
import pytest
from ferrule_generator.cli import main
from ferrule_generator.native.targets import host_target

OTHER = f"3.{sys.version_info.minor + 1}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.c").write_text("#error it was compiled\n")
    here = Path("headers", host_target().name)
    (here / "3.98").mkdir(parents=True)
    (here / OTHER).mkdir()
    (here / OTHER / "include").symlink_to(sysconfig.get_path("include"))


@pytest.mark.parametrize(
    ("versions", "folder", "message"),
    [
        ("3.9", "headers", "versions from 3.10"),
        ("3.12t", "headers", "free-threaded ones from 3.13t, and not '3.12t'"),
        ("3.99", "headers", f"has no folder {host_target().name}/3.99"),
        ("3.98", "headers", "has neither include/Python.h nor include/python3.98/Python.h"),
        (OTHER, "headers", f"does not hold all the headers of Python {OTHER}"),
        ("3.99", "absent", "needs a folder, which absent is not"),
        ("all", ".", "has no folder such as"),
    ],
)
def test_missing_headers_are_named_before_anything_is_built(capsys, versions, folder, message):
    options = [f"--python={versions}", f"--python-headers={folder}"]
    assert main(["pack", "m.c", "--lang=python", *options]) == 1
    errors = capsys.readouterr().err
    assert message in errors and "Compiling" not in errors
    assert not Path("dist").exists()


def test_a_wheel_takes_the_place_of_those_that_pip_could_take_for_it(ferrule, small_module):
    python, tag = f"cp3{sys.version_info.minor}", host_target().wheel_tag
    kept = f"answer-0.1.0-{python}-{python}-win_amd64.whl"
    Path("dist/python").mkdir(parents=True)
    for name in (kept, f"answer-0.1.0-{python}-{python}-{tag}.whl"):
        Path("dist/python", name).touch()
    ferrule("pack", small_module, "--lang=python")
    assert [path.name for path in Path("dist/python").glob("answer-*-cp3*")] == [kept]


@pytest.mark.full
def test_given_headers_need_no_network(run, small_module):
    Path("mine", host_target().name).mkdir(parents=True)
    Path("mine", host_target().name, "3.10").symlink_to(
        from_conda.prefix("linux-64", "python 3.10.*")
    )
    Path("ferrule.toml").write_text('python = "all"\npython-headers = ["mine"]\n')
    program = "import sys; sys.modules['rattler'] = None; import ferrule_generator.__main__"
    run(sys.executable, "-c", program, "pack", small_module, "--standalone", "--lang=python")
    (wheel,) = Path("dist/python").iterdir()
    assert wheel.name.startswith("answer-0.1.0-cp310-cp310-manylinux")
