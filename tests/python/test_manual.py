"""Runs each sample of docs/reference/python.md."""

import re
from pathlib import Path

import pytest
from onnx import helper

PAGE = Path(__file__).parents[2] / "docs/reference/python.md"
SAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, fixtures, onnx_bytes):
    result = tmp_path_factory.mktemp("manual")
    (result / "libfixture.so").symlink_to(fixtures / "libfixture.so")
    relu = helper.make_node("Relu", ["x"], ["y"])
    (result / "model.onnx").write_bytes(onnx_bytes([relu], ["x"], ["y"]))
    return result


def test_page_has_samples():
    assert len(SAMPLES) == PAGE.read_text(encoding="utf-8").count("```") // 2 > 0


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_sample(run_program, wrapper_root, folder, sample):
    assert run_program(sample, wrapper_root, prelude="", cwd=folder) == ""
