"""Runs the samples of the pages for every language. A trailing comment is a line of output."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FERRULE = [sys.executable, "-m", "ferrule_generator"]
COMPILERS = {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++17"]}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["modules.md", "arrays.md", "c-interface.md"])
def test_samples(page, tmp_path):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    samples = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    flags = [shlex.split(run(tmp_path, *FERRULE, "config", o)) for o in ("--cflags", "--libs")]
    assert samples
    for language, code in samples:
        source = tmp_path / f"sample.{language}"
        source.write_text(code, encoding="utf-8")
        if module := re.search(r'(?:FERRULE_MODULE\(|\\"name\\": \\")(\w+)', code):
            run(tmp_path, *FERRULE, "build", source, "-o", f"lib{module[1]}.so", "--", "-O0")
            continue
        program = [sys.executable, source]
        if language != "python":
            run(tmp_path, *COMPILERS[language], source, *flags[0], *flags[1], "-o", "sample")
            program = ["./sample"]
        expected = re.findall(r"\S  (?:#|//) (.*)", code)
        assert expected
        assert run(tmp_path, *program).splitlines() == expected


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
