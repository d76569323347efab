"""Runs the samples of docs/reference/models.md, in order, in one folder."""

import re
import subprocess
from pathlib import Path

from test_native import NATIVE, build

PAGE = Path(__file__).parents[2] / "docs/reference/models.md"


def samples(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)
    assert found
    return found


def test_samples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sample in samples("python"):
        exec(sample, {})
    for language, compiler in {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++17"]}.items():
        for sample in samples(language):
            source = tmp_path / f"sample.{language}"
            source.write_text(sample)
            subprocess.run([build(compiler, source, tmp_path / "sample")], check=True)


def test_cmake_sample_is_what_the_static_test_builds():
    built = (NATIVE / "CMakeLists.txt").read_text().replace("consumer", "program")
    for line in samples("cmake")[0].splitlines():
        assert line.split("  #")[0] in built
