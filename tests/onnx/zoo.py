"""Whole models as real exporters write them, for the tests and the model benchmark."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

FEATURES = 20


def table(rows, classes=3, seed=0):
    """Rows of features, a noisy class for each, and a noisy number for each."""
    rule = np.random.default_rng(1).normal(size=(FEATURES, classes))
    rng = np.random.default_rng([2, seed])
    x = rng.normal(size=(rows, FEATURES)).astype(np.float32)
    scores = x @ rule + np.sin(2 * x[:, :classes]) * 3 + rng.normal(size=(rows, classes))
    return x, scores.argmax(axis=1), scores[:, 0].astype(np.float32)


def from_sklearn(estimator, x, y, zipmap=True):
    """Fits an estimator and converts it. Its input is named "x"."""
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import guess_data_type
    from sklearn.base import is_classifier

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        estimator.fit(x, y)
        ((_, kind),) = guess_data_type(x)
        kind.shape = [None, x.shape[1]]
        options = {"zipmap": False} if is_classifier(estimator) and not zipmap else None
        return to_onnx(estimator, initial_types=[("x", kind)], options=options, target_opset=18)


def light(name):
    """One of the `onnx` package's light models, with random weights in place of its constant ones.

    Their sizes keep the activations near 1, so that a wrong kernel changes the result.
    """
    model = onnx.load(Path(onnx.__file__).parent / f"backend/test/data/light/light_{name}.onnx")
    graph, rng = model.graph, np.random.default_rng(0)
    given = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    norms = [node for node in graph.node if node.op_type == "BatchNormalization"]
    scales, variances = {n.input[1] for n in norms}, {n.input[4] for n in norms}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], given[node.input[0]].tolist()
        if name in scales or name in variances:
            values = rng.uniform(0.5, 0.9, shape) + (name in variances) * 0.3
        else:
            spread = np.sqrt(2 / np.prod(shape[1:])) if len(shape) > 1 else 0.1
            values = rng.standard_normal(shape, np.float32) * spread
        graph.node.remove(node)
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    constants = {tensor.name for tensor in graph.initializer}
    (port,) = [port for port in graph.input if port.name not in constants]
    graph.ClearField("input")
    graph.input.append(port)
    model.ir_version = 4
    return model


def pixels(batch=1):
    return np.random.default_rng(3).standard_normal((batch, 3, 224, 224), np.float32)


def image(model, batch=1):
    return {model.graph.input[0].name: pixels(batch)}


def resnet18():
    """timm/resnet18.a1_in1k, exported from torch."""
    import timm
    import torch

    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, 224, 224),),
            file,
            input_names=["pixels"],
            output_names=["logits"],
            dynamic_axes={"pixels": {0: "batch"}, "logits": {0: "batch"}},
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def minilm_path(name="model"):
    """A file of Xenova/all-MiniLM-L6-v2."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx"))


def tokens(length, batch=1):
    """Inputs for MiniLM. Each row after the first has more padding."""
    ids = np.random.default_rng(4).integers(1000, 30000, (batch, length))
    mask = np.arange(length) < (length - 2 * np.arange(batch))[:, None]
    return {
        "input_ids": ids,
        "attention_mask": mask.astype(np.int64),
        "token_type_ids": np.zeros_like(ids),
    }


def quantized(source, target, form, batches=()):
    """Has ONNX Runtime's tools write a model's file as "dynamic", "QDQ" or "QOperator".

    Weights have seven bits, since without VNNI its own products of uint8 and int8 saturate.
    """
    from onnxruntime import quantization as q

    class Batches(q.CalibrationDataReader):
        rest = iter(batches)

        def get_next(self):
            return next(self.rest, None)

    options = {"per_channel": True, "reduce_range": True}
    if form == "dynamic":
        q.quantize_dynamic(source, target, op_types_to_quantize=["MatMul", "Gemm"], **options)
    else:
        options |= {"quant_format": q.QuantFormat[form], "activation_type": q.QuantType.QUInt8}
        q.quantize_static(source, target, Batches(), **options)
    return onnx.load(target)


def optimized_minilm():
    """MiniLM after ONNX Runtime's transformer optimiser."""
    from onnxruntime.transformers.optimizer import optimize_model

    return optimize_model(str(minilm_path()), "bert", num_heads=12, hidden_size=384).model
