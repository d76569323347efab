"""Runs each sample of docs/python.md."""

import re
from pathlib import Path

import pytest
from onnx import TensorProto, helper

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
SAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, fixtures):
    result = tmp_path_factory.mktemp("manual")
    (result / "libfixture.so").symlink_to(fixtures / "libfixture.so")
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", 2]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "graph", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    (result / "model.onnx").write_bytes(model.SerializeToString())
    return result


def test_page_has_samples():
    assert len(SAMPLES) == PAGE.read_text(encoding="utf-8").count("```") // 2 > 0


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_sample(run_program, wrapper_root, folder, sample):
    assert run_program(sample, wrapper_root, prelude="", cwd=folder) == ""
