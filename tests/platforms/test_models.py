"""The ONNX plug-in, on each platform that can be run here."""

import numpy as np
import onnx
import pytest
import quantized_models
import zoo
from conformance import Verdict, assert_same, cases, judge, load
from graphs import Graph
from operators import by_onnxruntime

pytestmark = pytest.mark.full


@pytest.fixture(params=["linux-x64", "linux-arm64", "win-x64"])
def machine(request, machines):
    """musl has the kernels of linux-x64, so test_packages.py runs only a small model there."""
    return machines(request.param)


def run(path, feeds, threads):
    return ["call", path, {"threads": threads}, "run", feeds]


def network():
    """Convolutions of each kind that has a kernel of its own, then attention's matrix products."""
    g = Graph()
    x = g.Relu(g.Conv(g.input(2, 3, 45, 45), g.random(32, 3, 5, 5) / 8, g.random(32)))
    x = g.Relu(g.Conv(x, g.random(32, 32, 3, 3) / 16, pads=[1] * 4))
    x = g.Conv(x, g.random(32, 1, 3, 3), group=32, strides=[2, 2])
    x = g.MaxPool(g.Conv(x, g.random(70, 32, 1, 1) / 4), kernel_shape=[2, 2], strides=[2, 2])
    x = g.LayerNormalization(g.Reshape(x, [2, 70, 100]), g.random(100))
    scores = g.Softmax(g.Div(g.MatMul(x, g.Transpose(x, perm=[0, 2, 1])), 10.0))
    y = g.Tanh(g.MatMul(g.MatMul(scores, x), g.random(100, 37) / 8))
    return g.model(y), g.feeds


def squeezenet():
    model = zoo.light("squeezenet")
    return model, zoo.image(model)


@pytest.mark.parametrize("make", [network, squeezenet])
def test_model_with_external_weights_agrees_with_onnxruntime(machine, make):
    model, feeds = make()
    (expected,) = by_onnxruntime(model, feeds)
    path = f"веса/{make.__name__} 模型.onnx"
    (machine.folder / path).parent.mkdir(exist_ok=True)
    location = f"{make.__name__} 重み.bin"
    onnx.save(model, machine.folder / path, save_as_external_data=True, location=location)
    assert machine.plugin.exists()
    for results in machine.perform(run(path, feeds, 1), run(path, feeds, 3)):
        assert isinstance(results, dict), results
        assert_same(*results.values(), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("isa", ["baseline", "widest"])
def test_quantized_models_give_exactly_the_unoptimised_results(machine, monkeypatch, isa):
    """QEMU's processor has NEON's dot products, which the baseline does without."""
    jobs, wanted = [], []
    for number, (g, y) in enumerate(quantized_models.samples()):
        data, path = g.model(y).SerializeToString(), f"quantized {number}.onnx"
        (machine.folder / path).write_bytes(data)
        jobs.append(run(path, g.feeds, 1 + number % 2))
        wanted.append(load(data, optimize=False).run(g.feeds)[y])
    assert machine.plugin.exists()
    monkeypatch.setenv("FERRULE_ONNX_ISA", isa)
    for results, expected in zip(machine.perform(*jobs), wanted, strict=True):
        assert isinstance(results, dict), results
        np.testing.assert_array_equal(*results.values(), expected)


def test_weights_outside_the_folder_are_refused(machine):
    folder = machine.folder / "inner"
    (folder / "sub").mkdir(parents=True)
    outside = machine.folder / "x.bin"
    outside.write_bytes(bytes(12))
    locations = ["../x.bin", "sub/../../x.bin", str(outside)]
    if machine.target.system == "win":
        locations += [each.replace("/", "\\") for each in locations] + [f"Z:{outside}"]
    g = Graph()
    model = g.model(g.Add(g.input(3), g.random(3)))
    (weights,) = model.graph.initializer
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    place = weights.external_data.add(key="location")
    for number, location in enumerate(locations):
        place.value = location
        (folder / f"{number}.onnx").write_bytes(model.SerializeToString())
    assert machine.plugin.exists()
    jobs = [run(f"inner/{number}.onnx", g.feeds, 1) for number in range(len(locations))]
    for error in machine.perform(*jobs):
        assert "is outside the model's folder" in error


def test_node_cases_that_pass_natively(machine):
    chosen = [case for case in cases() if judge(case)[0] is Verdict.PASSED]
    assert machine.plugin.exists() and len(chosen) >= 0.85 * len(cases())
    (machine.folder / "cases").mkdir()
    jobs, wanted = [], []
    for case in chosen:
        path = f"cases/{case.name}.onnx"
        (machine.folder / path).write_bytes(case.model)
        jobs += [run(path, inputs, 1) for inputs, _ in case.data_sets]
        wanted += [(case, outputs) for _, outputs in case.data_sets]
    wrong = []
    for results, (case, outputs) in zip(machine.perform(*jobs), wanted, strict=True):
        try:
            assert isinstance(results, dict), results
            for name, expected in outputs.items():
                assert_same(results[name], expected, case.rtol, case.atol, not case.random)
        except AssertionError as error:
            wrong.append(f"{case.name}: {' '.join(str(error).split())[:300]}")
    assert not wrong, "\n".join(wrong)
