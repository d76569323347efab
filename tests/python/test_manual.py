"""Runs each sample of docs/reference/python.md."""

import re
import shutil
from pathlib import Path

import pytest
from onnx import helper

PAGE = Path(__file__).parents[2] / "docs/reference/python.md"


def blocks(language, page=PAGE):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


SAMPLES = blocks("python")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, onnx_bytes):
    result = tmp_path_factory.mktemp("manual")
    relu = helper.make_node("Relu", ["x"], ["y"])
    (result / "model.onnx").write_bytes(onnx_bytes([relu], ["x"], ["y"]))
    return result


@pytest.fixture(scope="module")
def packages(ferrule, folder):
    """The source root of the two modules that the page calls."""
    pages = {"signals": PAGE, "drawing": PAGE.with_name("objects.md")}
    for name, page in pages.items():
        (folder / f"{name}.cpp").write_text(blocks("cpp", page)[0], encoding="utf-8")
        ferrule("build", f"{name}.cpp", "-o", f"lib{name}.so", "--", "-O0", cwd=folder)
        ferrule("gen", f"lib{name}.so", "--lang", "python", "-o", "wrappers", cwd=folder)
        shutil.copy(folder / f"lib{name}.so", folder / "wrappers" / name)
    return folder / "wrappers"


def test_page_has_samples():
    assert len(SAMPLES) == PAGE.read_text(encoding="utf-8").count("```python") > 0


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_sample(run_program, packages, folder, sample):
    assert run_program(sample, packages, prelude="", cwd=folder) == ""
