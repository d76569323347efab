"""Every language's suite has the cases of cases.txt."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Each suite's files, and how it declares a case that runs.
SUITES = {
    "c": ("*.c", r"^CASE\((\w+)\)"),
    "cpp": ("*.cpp", r"^TEST_F\(Suite, (\w+)\)"),
    "python": ("test_*.py", r"^def test_(\w+)\("),
    "java": (
        "src/test/**/*Test.java",
        r"(?s)^  @(?:Test|ParameterizedTest|Property)\b.*?^  void (\w+)\(",
    ),
    "csharp": ("*Tests.cs", r"^    public static (?:async Task|void) (\w+)\(\)"),
}


def plain(name):
    """The same for every style of name."""
    return name.replace("_", "").lower()


@pytest.mark.parametrize("suite", SUITES)
def test_suite_has_the_shared_cases(suite):
    line = r"^\w+$" if suite in ("c", "cpp") else r"^\w+"
    shared = re.findall(line, (HERE / "cases.txt").read_text(encoding="utf-8"), re.MULTILINE)
    files, declaration = SUITES[suite]
    present = {
        plain(name)
        for path in (HERE / suite).glob(files)
        for name in re.findall(declaration, path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert shared
    assert [name for name in shared if plain(name) not in present] == []
