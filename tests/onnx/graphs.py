"""Builds small graphs, and compares whole models with onnxruntime."""

import numpy as np
import onnx
from conformance import assert_same, load
from onnx import helper, numpy_helper
from operators import by_onnxruntime


class Graph:
    """`g.Relu(x)` adds a node and returns its output's name. An array becomes an initializer."""

    def __init__(self, opset=18):
        self.opset, self.nodes, self.constants, self.feeds = opset, [], [], {}
        self.rng = np.random.default_rng(5)

    def random(self, *shape, low=-1.0, high=1.0):
        return self.rng.uniform(low, high, shape).astype(np.float32)

    def input(self, *shape):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = self.random(*shape)
        return name

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, **attributes):
            output = f"t{len(self.nodes)}"
            names = [self.name_of(value) for value in inputs]
            self.nodes.append(helper.make_node(op, names, [output], **attributes))
            return output

        return add

    def model(self, *outputs):
        ports = [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, x.shape)
            for name, x in self.feeds.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "graph", ports, results, self.constants)
        imports = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)


def operators_run(loaded, feeds):
    """The operators that a loaded model runs, in order."""
    return [step.operator for step in loaded.profile(feeds)]


def assert_outputs(actual, expected, rtol=1e-4, atol=1e-5):
    """Compares Ferrule's results by name with a list of arrays, or of lists of maps."""
    for got, want in zip(actual.values(), expected, strict=True):
        if isinstance(want, list):
            assert [set(row) for row in got] == [set(row) for row in want]
            got, want = ([[row[key] for key in want[0]] for row in rows] for rows in (got, want))
        assert_same(got, np.asarray(want), rtol, atol)


def agree_on(model, *batches, rtol=1e-4, atol=1e-5, **options):
    """Asserts that Ferrule and onnxruntime give the same results for each set of inputs."""
    loaded = load(model.SerializeToString(), **options)
    for feeds in batches:
        assert_outputs(loaded.run(feeds), by_onnxruntime(model, feeds), rtol, atol)
    return loaded
