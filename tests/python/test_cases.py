"""This suite has every case that the languages share."""

import re
from pathlib import Path

HERE = Path(__file__).parent


def test_shared_cases_are_all_here():
    shared = re.findall(r"^\w+", (HERE.parent / "cases.txt").read_text(), re.MULTILINE)
    sources = "".join(path.read_text(encoding="utf-8") for path in HERE.glob("test_*.py"))
    assert shared
    assert [name for name in shared if f"def test_{name}(" not in sources] == []
