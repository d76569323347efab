"""Random quantised layers, in each form that ONNX Runtime's quantiser writes.

Every scale is a power of two and every sum is below 2^24. So float32 is exact, in any order, and an
optimised model must give the very same results, ties included.
"""

import numpy as np
from graphs import Graph

FORMS = ["dynamic", "QDQ", "QOperator"]
TYPES = [np.uint8, np.int8]


def codes(rng, dtype, *shape):
    """Half of them are the type's extremes."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return rng.integers(low - 128, high + 129, shape).clip(low, high).astype(dtype)


def clustered(rng, dtype, spread, *shape):
    """Codes around the middle of the type's range, as trained weights are."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return rng.normal(low + 128, spread, shape).round().clip(low, high).astype(dtype)


class Quantized(Graph):
    """Its layers take and give float32, and quantise as `form` does."""

    def __init__(self, form, seed):
        super().__init__()
        self.form, self.rng = form, np.random.default_rng(seed)
        self.dtype = np.uint8 if form == "dynamic" else TYPES[seed % 2]
        self.zero = clustered(self.rng, self.dtype, 30)

    def input(self, *shape):
        """Its extremes give dynamic quantisation a scale of 1/64."""
        name = super().input(*shape)
        values = self.rng.integers(-200, 311, shape) / 128
        values.flat[0], values.flat[-1] = -100 / 64, 155 / 64
        self.feeds[name] = values.astype(np.float32)
        return name

    def rounded(self, x, scale=1 / 64):
        return self.DequantizeLinear(self.QuantizeLinear(x, scale, self.zero), scale, self.zero)

    def weights(self, shape, axis):
        """Codes, scales and zero points: for each column, or for all."""
        rng, dtype = self.rng, TYPES[self.rng.integers(2)]
        each = [shape[axis]] * rng.integers(2)
        scales = np.float32(2.0 ** rng.integers(-9, -6, each))
        spread = rng.choice([10, 25, 45, 300])
        return (
            clustered(rng, dtype, spread, *shape),
            scales,
            clustered(rng, dtype, spread / 9, *each),
        )

    def product(self, x, *shape, activation=lambda y: y, **window):
        """A matrix product, or for weights with more than two axes a convolution."""
        op, axis = ("MatMul", 1) if len(shape) == 2 else ("Conv", 0)
        w, scales, zeros = self.weights(shape, axis)
        along = [-1] + [1] * (len(shape) - 2)
        shift = self.rng.integers(-5000, 5000, shape[axis], np.int32)
        bias = np.float32(shift * scales / 64)
        if self.form == "dynamic":
            q = self.DynamicQuantizeLinear(x)
            self.nodes[-1].output.extend([f"{q}.scale", f"{q}.zero"])
            sums = getattr(self, f"{op}Integer")(q, w, f"{q}.zero", zeros, **window)
            if op == "Conv" and scales.ndim == 0:
                scale = self.Mul(f"{q}.scale", scales)
                sums = self.Add(
                    sums, self.Reshape(self.Cast(self.Div(bias, scale), to=6), [1, *along])
                )
                return activation(self.Mul(self.Cast(sums, to=1), scale))
            y = self.Mul(self.Cast(sums, to=1), self.Mul(f"{q}.scale", scales.reshape(along)))
            return activation(self.Add(bias.reshape(along), y))
        if self.form == "QDQ":
            operands = self.rounded(x), self.DequantizeLinear(w, scales, zeros, axis=axis)
            if op == "Conv":
                return self.rounded(activation(self.Conv(*operands, bias, **window)))
            return self.rounded(activation(self.Add(self.MatMul(*operands), bias)))
        coding = 1 / 64, self.zero
        operands = self.QuantizeLinear(x, *coding), *coding, w, scales, zeros, *coding
        y = getattr(self, f"QLinear{op}")(*operands, *[shift] * (op == "Conv"), **window)
        return activation(self.DequantizeLinear(y, *coding))


def dense(form, seed):
    g = Quantized(form, seed)
    rows, depth, columns = (int(2 ** g.rng.uniform(1, most)) for most in (8.5, 8, 7))
    x = g.input(*[2] * (seed % 3 == 0), rows, depth)
    return g, g.product(x, depth, columns, activation=[g.Relu, g.Identity][seed % 2])


def convolution(form, seed):
    g = Quantized(form, seed)
    rng, rank = g.rng, [2, 1, 2, 2, 3][seed % 5]
    groups, inputs, outputs = [(1, 3, 20), (37, 1, 1), (3, 5, 2), (1, 8, 33)][seed % 4]
    window = {
        "group": groups,
        "strides": rng.integers(1, 3, rank),
        "dilations": rng.integers(1, 3, rank),
        "pads": rng.integers(0, 3, 2 * rank),
    }
    x = g.input(1 + seed % 2, groups * inputs, *rng.integers(5, 5 + 40 // rank**2, rank))
    shape = groups * outputs, inputs, *rng.integers(1, 4, rank)
    return g, g.product(x, *shape, activation=lambda y: g.Clip(y, -0.5, 0.75), **window)


def network(form, seed, width=24):
    """A stem, a pool, an inverted residual block and a classifier. It is not for "dynamic"."""
    g = Quantized(form, seed)
    x = g.product(g.input(2, 3, 13, 11), width, 3, 3, 3, strides=[2, 2], pads=[1] * 4)
    x = g.rounded(g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 0, 0, 1]))
    y = g.product(x, width + 16, width, 1, 1)
    y = g.product(y, width + 16, 1, 3, 3, group=width + 16, pads=[1] * 4)
    y = g.rounded(g.Relu(g.Add(x, g.product(y, width, width + 16, 1, 1))), 1 / 32)
    return g, g.product(g.Flatten(g.rounded(y)), 9 * width, 10)


def samples():
    """Graphs, each with its output, that reach every kernel."""
    layers = (
        make(form, seed) for make in (dense, convolution) for form in FORMS for seed in range(8)
    )
    return [
        *layers,
        *(network(form, seed, 4 + 20 * seed) for form in FORMS[1:] for seed in range(2)),
    ]
