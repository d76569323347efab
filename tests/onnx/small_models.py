"""Writes small models in ONNX's text syntax."""

import ferrule
import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper


def parse(text, opset=18, **initializers):
    """A model from a graph and its functions. It imports the ML domain and `local` too."""
    imports = f'["" : {opset}, "ai.onnx.ml" : 3, "local" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}>\n{text}")
    for name, value in initializers.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return model


def load(model, **options):
    if isinstance(model, str):
        model = parse(model)
    return ferrule.load_bytes(model.SerializeToString(), **options)


def plain(value):
    """Results as nested lists."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return np.asarray(value).tolist() if isinstance(value, ferrule.NDArray | np.ndarray) else value


def run(model, **inputs):
    return plain(load(model).run(inputs))


def f32(*values):
    return np.array(values, np.float32)


def plugin():
    return ferrule.lookup_function("ferrule.plugin")("onnx")


def steps(model, **inputs):
    """The operators that a loaded model runs, in order."""
    return [timing.operator for timing in model.profile(inputs)]


def convolutional():
    """A small network for float32[N, 1, 8, 8] `image`."""
    random = np.random.default_rng(0)
    shapes = {"w": (4, 1, 3, 3), "b": (4,), "dense": (10, 64), "bias": (10,)}
    return parse(
        """
        digits (float[N, 1, 8, 8] image) => (float[N, 10] scores) {
            c = Conv <pads = [1, 1, 1, 1]> (image, w, b)
            r = Relu(c)
            p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
            f = Flatten(p)
            g = Gemm <transB = 1> (f, dense, bias)
            scores = Softmax(g)
        }""",
        **{name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()},
    )
