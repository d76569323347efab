"""An author's own sources in each language's package, whether it is standalone or not."""

import sys

import pytest

FORMS = pytest.mark.parametrize("form", [[], ["--standalone"]], ids=["shared", "standalone"])

PYTHON = {
    "__init__.py": '''"""Ours."""
from __future__ import annotations

import os, ferrule.typing

from . import Counter, Sign
from .text.words import shout

__version__ = "7"


class Clicker(Counter):
    def click(self) -> int:
        self.add(1, Sign.PLUS)
        return self.total()


def zeros(size: int) -> ferrule.NDArray:
    return ferrule.NDArray.zeros((size,), "float32")
''',
    "text/__init__.py": "",
    # As Notepad saves it.
    "text/words.py": """\ufeffé = "import ferrule"; from ferrule import (\r
    Instance,\r
)\r
from importlib import resources\r
def shout(value: Instance) -> str:\r
    return é + (resources.files(__package__) / "mark.txt").read_text()\r
""",
    "text/mark.txt": "!",
    ".hidden/secret.txt": "",
    "__pycache__/stale.pyc": "",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@FORMS
def test_python(ferrule, consumer, tally, tmp_path, form):
    # One form has the package's own folder, and the other a source root.
    write(tmp_path / "project/py" / ("acme/core" if form else ""), PYTHON)
    config = 'python-package = "acme.core"\nextra = ["python=py", "java=absent"]'
    write(tmp_path, {"project/ferrule.toml": config})
    ferrule("pack", tally, "--lang=python", "--config=project/ferrule.toml", *form, cwd=tmp_path)
    ferrule("pack", tally, "--lang=python", "--python-package=acme.plain", *form, cwd=tmp_path)
    program = """
import os, pickle, acme.core, acme.plain
from acme.core import *
clicker = pickle.loads(pickle.dumps(Clicker(41)))
print(clicker.click(), shout(clicker), acme.core.__version__, type(zeros(2)) is type(ramp(2)))
print({".hidden", "stale.pyc"} & set(os.listdir(acme.core.__path__[0])), acme.plain.ramp(2)[1])
"""
    printed = consumer.python(tmp_path / "dist", ["acme.core", "acme.plain"], program)
    assert printed == "42 import ferrule! 7 True\nset() 1.0"


@pytest.mark.full
def test_a_type_checker_sees_the_authors_names_and_the_private_runtime(
    ferrule, consumer, run, tally, tmp_path
):
    write(tmp_path / "py", PYTHON)
    ferrule("pack", tally, "--lang=python", "--extra=python=py", "--standalone", cwd=tmp_path)
    program = """import tally
array: tally.ferrule.NDArray = tally.ramp(2)
tally.twice(tally.zeros(2))
reveal_type(tally.Clicker(1).click())
reveal_type(tally.zeros(2))
reveal_type(tally.shout(tally.Counter(1)))
"""
    consumer.python(tmp_path / "dist", ["tally"], "import tally")
    python = consumer.folder / "venv/bin/python"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    said = run(*mypy, "-c", program, cwd=tmp_path, env={})
    revealed = [line.split('"')[1].removeprefix("builtins.") for line in said.splitlines()[:3]]
    assert revealed == ["int", "tally.ferrule._ndarray.NDArray", "str"]


@pytest.mark.full
@FORMS
def test_java(ferrule, consumer, tally, tmp_path, form):
    clicker = """\ufeff// Its package is not "package wrong;".
package tally;
import dev.ferrule.TFloat32;
/** A rule about {@link dev.ferrule.TFloat32}s. */
public class Clicker extends Rule {
  @Override public long weight() { return 42; }
  public long click() { return TallyModule.weigh(this); }
  public static TFloat32 zeros() { return TFloat32.ofShape(2); }
  public static String note() {
    java.util.logging.Logger.getGlobal().fine("é");
    return "dev.ferrule " + (Clicker.class.getResource("note.txt") != null);
  }
}
"""
    write(tmp_path / "java", {"Clicker.java": clicker, "tally/note.txt": ""})
    ferrule("pack", tally, "--lang=java", "--extra=java=java", *form, cwd=tmp_path)
    statements = """TFloat32 zeros = tally.Clicker.zeros();
long clicks = new tally.Clicker().click();
System.out.println(clicks + " " + zeros.size() + " " + tally.Clicker.note());"""
    runtime = "tally.ferrule" if form else "dev.ferrule"
    printed = consumer.java(tmp_path / "dist", ["tally:tally:0.1.0"], statements, runtime)
    assert printed == "42 2 dev.ferrule true"


@pytest.mark.full
@FORMS
def test_csharp(ferrule, consumer, tally, tmp_path, form):
    counter = """\ufeffusing Ferrule;\r
namespace Tally;\r
public partial class Counter\r
{\r
    public long Click() { Add(1, Sign.Plus); return Total(); }\r
}\r
public static partial class TallyModule\r
{\r
    public static NDArray<float> Zeros() => Ferrule.NDArray.Zeros<float>(new[] { 1, 1 }.Sum());\r
    public static string Note => "global::Ferrule";\r
}\r
"""
    write(tmp_path / "cs", {"Counter.cs": counter, "Own.csproj": "", "obj/Left.cs": "over"})
    ferrule("pack", tally, "--lang=csharp", "--extra=csharp=cs", *form, cwd=tmp_path)
    statements = """NDArray<float> zeros = Tally.TallyModule.Zeros();
Console.WriteLine($"{new Tally.Counter(41).Click()} {zeros[1]} {Tally.TallyModule.Note}");"""
    runtime = "Tally.Ferrule" if form else "Ferrule"
    printed = consumer.csharp(tmp_path / "dist", ["Tally:0.1.0"], statements, runtime)
    assert printed == "42 0 global::Ferrule"


@pytest.mark.parametrize(
    ("option", "files", "message"),
    [
        ("own", {"a.py": ""}, "takes LANG=FOLDER"),
        ("rust=own", {"a.py": ""}, "'rust' is not one of the languages"),
        ("python=own/a.py", {"a.py": ""}, "needs a folder"),
        ("python=own", {".hidden": ""}, "is empty"),
        ("python=.", {"a.py": ""}, "the output dist lies in"),
        ("python=own", {"__init__.py": "def"}, "cannot read __init__.py"),
        ("python=own", {"__init__.py": "x = 1".encode("utf-16")}, "cannot read __init__.py"),
        ("python=own", {"LibAnswer.so": ""}, "LibAnswer.so, but the package has"),
        ("python=own", {"answer/a.py": "", "b.py": ""}, "b.py, which lies outside"),
    ],
)
def test_what_does_not_fit_is_refused(ferrule, small_module, tmp_path, option, files, message):
    write(tmp_path / "own", files)
    command = ("pack", small_module, "--lang=python", "--extra", option)
    assert message in ferrule(*command, cwd=tmp_path, status=1)
    assert not (tmp_path / "dist").exists()
