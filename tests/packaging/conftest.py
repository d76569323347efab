"""A module and a model to pack."""

from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "sources"


@pytest.fixture(scope="session")
def small_module(ferrule, tmp_path_factory):
    """A built module that is quick to make: answer() gives 42."""
    folder = tmp_path_factory.mktemp("small")
    (folder / "vendor.c").write_text("int vendor_answer(void) { return 42; }\n")
    ferrule("build", SOURCES / "answer.c", "vendor.c", "-o", "libanswer.so", "--", "-g", cwd=folder)
    return folder / "libanswer.so"


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """wine.onnx, which has odd names and external data: x @ [[1, 2], [3, 4]], and its arg max."""
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["input.1", "weights"], ["scores/raw:0"]),
            helper.make_node("ArgMax", ["scores/raw:0"], ["label"], axis=1, keepdims=0),
        ],
        "wine",
        [helper.make_tensor_value_info("input.1", onnx.TensorProto.FLOAT, ["N", 2])],
        [
            helper.make_tensor_value_info("label", onnx.TensorProto.INT64, ["N"]),
            helper.make_tensor_value_info("scores/raw:0", onnx.TensorProto.FLOAT, ["N", 2]),
        ],
        [numpy_helper.from_array(np.array([[1, 2], [3, 4]], np.float32), "weights")],
    )
    path = tmp_path_factory.mktemp("model") / "wine.onnx"
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(proto, path, save_as_external_data=True, location="wine.data", size_threshold=0)
    return path


@pytest.fixture(scope="session")
def tally(ferrule, tmp_path_factory):
    """A built module with a class, an enum, arrays and a callback."""
    folder = tmp_path_factory.mktemp("tally")
    ferrule("build", SOURCES / "tally.cpp", "-o", "libtally.so", "--", "-O0", cwd=folder)
    return folder / "libtally.so"
