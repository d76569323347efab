"""Writes the models that the Java suite runs, and generates its wrappers."""

import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import hierarchies
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def tensor(name, shape, dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def model(nodes, inputs, outputs, **weights):
    initializers = [numpy_helper.from_array(np.float32(v), name) for name, v in weights.items()]
    graph = helper.make_graph(nodes, "graph", inputs, outputs, initializers)
    opsets = [helper.make_opsetid(*each) for each in (("", 17), ("ai.onnx.ml", 3), ("acme", 1))]
    return helper.make_model(graph, opset_imports=opsets)


def affine():
    """`scaled = pixels * [2, 3]`, and `total:0 = scaled + bias.1`."""
    nodes = [
        helper.make_node("Mul", ["pixels", "weights"], ["scaled"]),
        helper.make_node("Add", ["scaled", "bias.1"], ["total:0"]),
    ]
    inputs = [tensor("pixels", ["N", 2]), tensor("bias.1", [2])]
    outputs = [tensor("scaled", ["N", 2]), tensor("total:0", ["N", 2])]
    return model(nodes, inputs, outputs, weights=[2, 3])


def pets():
    """A classifier as scikit-learn exports one. Its scores are its input."""
    labels = {"classlabels_strings": ["cat", "dog"], "domain": "ai.onnx.ml"}
    weights = {"coefficients": [1.0, 0.0, 0.0, 1.0], "intercepts": [0.0, 0.0]}
    nodes = [
        helper.make_node("LinearClassifier", ["x"], ["label", "raw"], **weights, **labels),
        helper.make_node("ZipMap", ["raw"], ["scores"], **labels),
    ]
    score = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    scores = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.STRING, score))
    outputs = [tensor("label", ["N"], TensorProto.STRING), helper.make_value_info("scores", scores)]
    return model(nodes, [tensor("x", ["N", 2])], outputs)


def custom():
    """Two operators that the plug-in lacks."""
    nodes = [
        helper.make_node("Twice", ["x"], ["t"], domain="acme"),
        helper.make_node("Shift", ["t"], ["y"], domain="acme", by=0.5),
    ]
    return model(nodes, [tensor("x", ["N"])], [tensor("y", ["N"])])


def heavy():
    """It has 16 MB of weights."""
    nodes = [helper.make_node("Add", ["x", "weights"], ["y"])]
    ports = [[tensor(name, [4 << 20])] for name in "xy"]
    return model(nodes, *ports, weights=np.ones(4 << 20))


def main(wrappers, models):
    shutil.rmtree(models, ignore_errors=True)
    models.mkdir(parents=True)
    for make in (affine, pets, custom, heavy):
        onnx.save(make(), models / f"{make.__name__}.onnx")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The onnxtxt format is experimental")
        endless = onnx.load(Path(__file__).parents[1] / "fixture" / "endless.onnxtxt")
    onnx.save(endless, models / "endless.onnx")
    onnx.save(
        affine(),
        models / "external.onnx",
        save_as_external_data=True,
        location="external.data",
        size_threshold=0,
    )

    fixtures = Path(os.environ["FERRULE_FIXTURES"])
    shutil.rmtree(wrappers, ignore_errors=True)
    fixture = fixtures / "libfixture.so"
    peer = [fixtures / "libfixture_peer.so", "--requires", fixture]
    typed = ([models / f"{name}.onnx"] for name in ("affine", "pets", "endless"))
    for module in ([fixture], peer, *typed):
        command = [sys.executable, "-m", "ferrule_generator", "gen", *module, "--lang", "java"]
        subprocess.run([*command, "-o", wrappers], check=True, stdout=subprocess.DEVNULL)
    for name, text in hierarchies.sources().items():
        (wrappers / name).parent.mkdir(exist_ok=True)
        (wrappers / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
