"""Whole models as real exporters write them, for the tests and the model benchmark."""

import string
import tempfile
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


def exported(network, example, **options):
    """A torch module as ONNX, by the TorchScript exporter unless `dynamo` is set."""
    import torch

    with warnings.catch_warnings(), tempfile.TemporaryDirectory() as folder:
        warnings.simplefilter("ignore")
        path = Path(folder, "model.onnx")
        options = {"dynamo": False, "verbose": False, **options}
        torch.onnx.export(network.eval(), example, path, **options)
        return onnx.load(path)


def classifier(name):
    """One of timm's pretrained networks."""
    import timm
    import torch

    return exported(
        timm.create_model(name, pretrained=True),
        (torch.zeros(1, 3, 224, 224),),
        input_names=["pixels"],
        output_names=["logits"],
        dynamic_axes={"pixels": {0: "batch"}, "logits": {0: "batch"}},
    )


def resnet18():
    return classifier("resnet18.a1_in1k")


def mobilenetv2():
    return classifier("mobilenetv2_100.ra_in1k")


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


def quantized(source, target, form, batches=(), **options):
    """Has ONNX Runtime's tools write a model's file as "dynamic", "QDQ" or "QOperator".

    Weights have seven bits, since without VNNI its own products of uint8 and int8 saturate.
    """
    from onnxruntime import quantization as q

    class Batches(q.CalibrationDataReader):
        rest = iter(batches)

        def get_next(self):
            return next(self.rest, None)

    options = {"per_channel": True, "reduce_range": True, **options}
    if form == "dynamic":
        q.quantize_dynamic(source, target, op_types_to_quantize=["MatMul", "Gemm"], **options)
    else:
        options = {"activation_type": q.QuantType.QUInt8, **options}
        q.quantize_static(source, target, Batches(), q.QuantFormat[form], **options)
    return onnx.load(target)


def optimized_minilm():
    """MiniLM after ONNX Runtime's transformer optimiser."""
    from onnxruntime.transformers.optimizer import optimize_model

    return optimize_model(str(minilm_path()), "bert", num_heads=12, hidden_size=384).model


def minilm_in_4_bits():
    """MiniLM after ONNX Runtime's block quantiser."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(onnx.load(minilm_path()), block_size=32, is_symmetric=True)
    quantizer.process()
    return quantizer.model.model


def texts(count, seed=0):
    """Texts of 20 words each, from a vocabulary of 3,000."""
    rng = np.random.default_rng(5)
    words = [
        "".join(rng.choice(list(string.ascii_lowercase), rng.integers(2, 9))) for _ in range(3000)
    ]
    rows = np.random.default_rng([6, seed]).choice(words, (count, 20))
    return np.array([[" ".join(row).capitalize() + "."] for row in rows], object)


def from_text_pipeline(vectorizer, texts, labels, zipmap=True):
    """Fits a vectorizer and a logistic regression, and converts them. The input is named "x"."""
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import StringTensorType
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(vectorizer, LogisticRegression()).fit(texts, labels)
    options = {type(vectorizer): {"locale": "C.UTF-8"}, LogisticRegression: {"zipmap": zipmap}}
    types = [("x", StringTensorType([None, 1]))]
    return to_onnx(pipeline, initial_types=types, options=options, target_opset=18)


def lstm(unrolled=False):
    """A tagger of 100 steps: one LSTM node from torch's default exporter, or traced unrolled."""
    import torch

    class Tagger(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = torch.nn.LSTM(128, 256, batch_first=True)
            self.cell = torch.nn.LSTMCell(128, 256)
            self.tags = torch.nn.Linear(256, 10)

        def forward(self, x):
            if not unrolled:
                return self.tags(self.lstm(x)[0])
            states = [None]
            for step in x.unbind(1):
                states.append(self.cell(step, states[-1]))
            return self.tags(torch.stack([hidden for hidden, _ in states[1:]], 1))

    torch.manual_seed(0)
    return exported(Tagger(), (torch.zeros(1, 100, 128),), input_names=["x"], dynamo=not unrolled)


def series():
    return {"x": np.random.default_rng(7).standard_normal((1, 100, 128), np.float32)}


def next_token(past=64):
    """Inputs for distilgpt2: one token, and a cache of some earlier ones."""
    cache = np.random.default_rng(8).standard_normal((12, 1, 12, past, 64), np.float32)
    return {
        "input_ids": np.array([[464]]),
        "attention_mask": np.ones((1, past + 1), np.int64),
        "position_ids": np.array([[past]]),
        **{f"past.{i}": each for i, each in enumerate(cache)},
    }


def distilgpt2():
    """distilbert/distilgpt2 for one token, with its cache as inputs and outputs."""
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torch.nn import functional

    file = load_file(hf_hub_download("distilbert/distilgpt2", "model.safetensors"))
    weights = {name.removeprefix("transformer."): value for name, value in file.items()}

    def norm(x, name):
        return functional.layer_norm(x, [768], weights[f"{name}.weight"], weights[f"{name}.bias"])

    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    class Step(torch.nn.Module):
        def forward(self, ids, mask, positions, *past):
            table, present = weights["wte.weight"], []
            x = functional.embedding(ids, table) + functional.embedding(
                positions, weights["wpe.weight"]
            )
            hidden = (1 - mask[:, None, None].float()) * torch.finfo(torch.float32).min
            for i in range(6):
                parts = dense(norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn").split(768, dim=2)
                q, k, v = (each.view(1, -1, 12, 64).transpose(1, 2) for each in parts)
                k, v = torch.cat([past[2 * i], k], 2), torch.cat([past[2 * i + 1], v], 2)
                present += [k, v]
                mixed = torch.softmax(q @ k.transpose(2, 3) / 8 + hidden, -1) @ v
                x = x + dense(mixed.transpose(1, 2).reshape(1, -1, 768), f"h.{i}.attn.c_proj")
                inner = dense(norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
                x = x + dense(functional.gelu(inner, approximate="tanh"), f"h.{i}.mlp.c_proj")
            return functional.linear(norm(x, "ln_f"), table), *present

    feeds, presents = next_token(), [f"present.{i}" for i in range(12)]
    axes = {f"past.{i}": {2: "past"} for i in range(12)}
    axes |= {"attention_mask": {1: "total"}} | {name: {2: "total"} for name in presents}
    return exported(
        Step(),
        tuple(map(torch.from_numpy, feeds.values())),
        input_names=list(feeds),
        output_names=["logits", *presents],
        dynamic_axes=axes,
    )


def kokoro_path(name="model"):
    """A file of onnx-community/Kokoro-82M-v1.0-ONNX."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", f"onnx/{name}.onnx"))


def phonemes():
    """Inputs for Kokoro: a word, in a random voice."""
    return {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 0]]),
        "style": np.random.default_rng(9).uniform(-0.2, 0.2, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def least_cosine(a, b):
    """The least cosine between the last axes of two arrays."""
    a, b = (np.asarray(x) / np.linalg.norm(x, axis=-1, keepdims=True) for x in (a, b))
    return (a * b).sum(axis=-1).min()
