"""Builds models of one node, and compares Ferrule with an independent implementation on them."""

import numpy as np
import onnx
import onnxruntime
from conformance import assert_same, load
from onnx import helper
from onnx.reference import ReferenceEvaluator


def floats(*shape, low=-3.0, high=3.0, dtype=np.float32):
    """Random values, the same for the same arguments."""
    return np.random.default_rng([1, *shape]).uniform(low, high, shape).astype(dtype)


def integers(*shape, low=-9, high=10, dtype=np.int64):
    """Random values from `low` up to but without `high`, the same for the same arguments."""
    return np.random.default_rng([2, *shape]).integers(low, high, shape).astype(dtype)


def i64(value):
    return np.array(value, np.int64)


def f32(value):
    return np.array(value, np.float32)


def text(value):
    return np.array(value, object)


def feeds_of(inputs):
    """The inputs by their names in `model_of`; None is an omitted optional input."""
    return {f"x{i}": np.asarray(x) for i, x in enumerate(inputs) if x is not None}


def model_of(op, opset, inputs, outputs=1, domain="", **attributes):
    """A model of one node, with inputs x0, x1... and outputs y0, y1... of inferred type."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds_of(inputs).items()
        ],
        [onnx.ValueInfoProto(name=name) for name in results],
    )
    imports = [
        helper.make_opsetid(name, version) for name, version in {"": 18, domain: opset}.items()
    ]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def run(op, opset, inputs, outputs=1, domain="", **attributes):
    """Ferrule's outputs for one node, as a list of NumPy arrays."""
    model = model_of(op, opset, inputs, outputs, domain, **attributes)
    results = load(model.SerializeToString()).run(feeds_of(inputs))
    return [np.asarray(results[output.name]) for output in model.graph.output]


def by_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def by_reference(model, feeds):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)


def agree(op, opset, inputs, outputs=1, domain="", oracle=by_onnxruntime, **attributes):
    """Asserts that Ferrule and the oracle give the same outputs for one node."""
    model = model_of(op, opset, inputs, outputs, domain, **attributes)
    expected = oracle(model, feeds_of(inputs))
    actual = run(op, opset, inputs, outputs, domain, **attributes)
    for got, want in zip(actual, expected, strict=True):
        want = np.asarray(want)
        rtol, atol = (2e-3, 1e-3) if want.dtype == np.float16 else (1e-4, 1e-5)
        assert_same(got, want, rtol, atol)
