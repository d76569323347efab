"""The vector kernels on random shapes, in each instruction set, and the thread pool."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferrule
import numpy as np
import pytest
from conformance import load
from graphs import Graph, agree_on


def random_window(rng, rank, dilations=True):
    kernel = rng.integers(1, 5, rank)
    window = {
        "kernel_shape": kernel.tolist(),
        "strides": rng.integers(1, 4, rank).tolist(),
        "pads": rng.integers(0, np.tile(kernel, 2)).tolist(),
        "dilations": rng.integers(1, 3 if dilations else 2, rank).tolist(),
    }
    extents = (kernel - 1) * window["dilations"] + rng.integers(1, [30, 14, 4][rank - 1], rank)
    return window, extents.tolist()


@pytest.mark.parametrize("seed", range(60))
def test_random_convolutions_match_onnxruntime(seed):
    g, rng = Graph(), np.random.default_rng(seed)
    window, extents = random_window(rng, [1, 2, 2, 2, 3][seed % 5])
    groups, inputs, outputs = [
        (1, rng.integers(1, 40), rng.integers(1, 150)),
        (rng.integers(2, 5), rng.integers(1, 20), rng.integers(1, 40)),
        (rng.integers(2, 40), 1, 1),
    ][seed % 3]
    x = g.input(rng.integers(1, 4), groups * inputs, *extents)
    if seed % 2:  # A convolution before it makes its input channels-last.
        x = g.Conv(x, g.random(groups * inputs, groups * inputs, *[1] * len(extents)) / 4)
    weights = g.random(groups * outputs, inputs, *window["kernel_shape"]) / 4
    y = g.Conv(x, weights, g.random(groups * outputs), group=int(groups), **window)
    for optimize in [False, True]:
        agree_on(g.model(y), g.feeds, optimize=optimize)


@pytest.mark.parametrize("seed", range(40))
def test_random_pools_match_onnxruntime(seed):
    g, rng = Graph(22), np.random.default_rng(seed)
    window, extents = random_window(rng, [1, 2, 2, 2, 3][seed % 5], dilations=seed % 3 == 0)
    window["ceil_mode"] = int(rng.integers(2))
    channels = rng.integers(1, 40)
    x = g.Conv(g.input(2, 2, *extents), g.random(channels, 2, *[1] * len(extents)))
    y = g.MaxPool(x, **window), g.AveragePool(x, count_include_pad=seed % 2, **window)
    for optimize in [False, True]:
        agree_on(g.model(*y), g.feeds, optimize=optimize)


@pytest.mark.parametrize("seed", range(30))
def test_random_products_match_numpy(seed):
    g, rng = Graph(), np.random.default_rng(seed)
    rows, depth, columns = (int(2 ** rng.uniform(0, most)) for most in (8.5, 12.5, 8))
    x, weights = g.input(rows, depth), g.random(depth, columns) / np.float32(np.sqrt(depth))
    y = g.Softmax(g.MatMul(x, weights))
    (actual,) = load(g.model(y).SerializeToString()).run(g.feeds).values()
    powers = np.exp(g.feeds[x].astype(np.float64) @ weights)
    np.testing.assert_allclose(actual, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_products_of_one_row_match_numpy(seed):
    g, rng = Graph(), np.random.default_rng(seed)
    depth, columns = (int(2 ** rng.uniform(0, most)) for most in (13, 8))
    x, weights, bias = g.input(1, depth), g.random(depth, columns), g.random(columns)
    (actual,) = load(g.model(g.Gemm(x, weights, bias)).SerializeToString()).run(g.feeds).values()
    np.testing.assert_allclose(actual, g.feeds[x].astype(np.float64) @ weights + bias, atol=1e-4)


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sines_are_within_a_few_units_of_the_last_place(name):
    rng = np.random.default_rng(0)
    zeros = np.arange(-6000, 6000) * (np.pi / 2)
    sizes = rng.choice([-1, 1], 100_000) * 10 ** rng.uniform(-8, 8, 100_000)
    x = np.float32([*zeros, *sizes, -0.0, 1e38, np.inf, -np.inf, np.nan])
    actual = np.asarray(getattr(ferrule.ops, name)(x))
    with np.errstate(invalid="ignore"):
        expected = getattr(np, name)(x.astype(np.float64))
    np.testing.assert_allclose(actual, expected, rtol=5e-7)
    assert np.signbit(actual[-5]) == np.signbit(expected[-5])


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_narrower_instruction_sets_pass_the_same_tests(isa):
    folder = Path(__file__).parent
    names = ["nn_kernels", "quantized_kernels", "quantized_passes", "passes", "ml_operators"]
    files = [folder / f"test_{name}.py" for name in names]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-k",
        "not (narrower or pool_ or malformed)",
        *files,
    ]
    environment = {**os.environ, "FERRULE_ONNX_ISA": isa}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def parallel_model():
    g = Graph()
    x = g.Relu(g.Conv(g.input(1, 16, 40, 40), g.random(32, 16, 3, 3)))
    x = g.Conv(x, g.random(16, 32, 3, 3))
    return g.model(g.MaxPool(x, kernel_shape=[3, 3])).SerializeToString(), g.feeds


def result_of(model, feeds):
    return np.asarray(*model.run(feeds).values())


def test_pool_size_does_not_change_results():
    model, feeds = parallel_model()
    expected = result_of(load(model, threads=1), feeds)
    for threads in [2, 3, 7]:
        np.testing.assert_array_equal(result_of(load(model, threads=threads), feeds), expected)


def test_pool_is_shared_by_callers_on_many_threads():
    model, feeds = parallel_model()
    expected, loaded = result_of(load(model, threads=1), feeds), load(model, threads=3)
    with ThreadPoolExecutor(4) as callers:
        for result in callers.map(lambda _: result_of(loaded, feeds), range(100)):
            np.testing.assert_array_equal(result, expected)


def test_pool_sleeps_when_idle():
    model, feeds = parallel_model()
    result_of(load(model, threads=3), feeds)
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1


THREAD_COUNTS = """
import os, sys, ferrule, numpy as np

def threads_added(model, x):
    before = len(os.listdir("/proc/self/task"))
    model.run(x0=x)
    return len(os.listdir("/proc/self/task")) - before

small, large = np.ones((1, 64), np.float32), np.ones((4000, 64), np.float32)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(threads_added(ferrule.load(sys.argv[1]), large))
model = ferrule.load(sys.argv[1], threads=3)
print(threads_added(model, small), threads_added(model, large), threads_added(model, large))
sys.stdout.flush()
if os.fork() == 0:
    print(threads_added(model, large), np.asarray(*model.run(x0=large).values()).min(), flush=True)
    os._exit(0)
os.wait()
"""


def test_pool_starts_only_for_large_runs_and_again_after_fork(tmp_path):
    g = Graph()
    model = g.model(g.MatMul(g.input(1, 64), np.ones((64, 64), np.float32)))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    path = tmp_path / "model.onnx"
    path.write_bytes(model.SerializeToString())
    output = subprocess.check_output([sys.executable, "-c", THREAD_COUNTS, path], timeout=60)
    assert output.decode().splitlines() == ["0", "0 2 0", "2 64.0"]
