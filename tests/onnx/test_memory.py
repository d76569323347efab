"""The memory that a model keeps, as the runtime's meter shows it to hosts' collectors."""

import gc

import ferrule
import numpy as np
import onnx
import pytest
from operators import floats
from small_models import load, parse

MEGABYTE = 2**20


@pytest.fixture
def megabytes():
    """Gives what has been added to the meter's other bytes since the test began."""
    counters = np.asarray(ferrule.lookup_function("ferrule.meter")())
    gc.collect()
    before = int(counters[2])
    return lambda: (int(counters[2]) - before) / MEGABYTE


@pytest.mark.parametrize("operator", ["Add", "MatMul"])
def test_a_model_weighs_its_weights_packed_or_not(tmp_path, megabytes, operator):
    text = f"g (float[512, 512] x) => (y) {{ y = {operator}(x, w) }}"
    onnx.save(parse(text, w=floats(512, 512), unread=floats(512, 512)), tmp_path / "model.onnx")
    model = ferrule.load(tmp_path / "model.onnx")
    assert megabytes() == pytest.approx(1, abs=0.01)
    del model
    assert megabytes() == 0


def test_a_model_from_bytes_weighs_its_copy_too(megabytes):
    model = load(parse("g (float[512] x) => (y) { y = Add(x, w) }", w=floats(512, 512)))
    assert megabytes() == pytest.approx(2, abs=0.01)
    del model
    assert megabytes() == 0


def test_a_model_weighs_its_tables(tmp_path, megabytes):
    keys = list(range(MEGABYTE // 16))
    text = f"""g (int64[1] x) => (y) {{
        y = ai.onnx.ml.LabelEncoder <keys_int64s = {keys}, values_int64s = {keys}> (x) }}"""
    onnx.save(parse(text), tmp_path / "model.onnx")
    model = ferrule.load(tmp_path / "model.onnx")
    assert 1 <= megabytes() <= 3  # The lists, and an index of the keys.
    del model
    assert megabytes() == 0


def test_runs_and_runners_weigh_their_arenas(megabytes):
    model = load("g (float[N] x) => (y) { t = Neg(x) y = ReduceSum(t) }")
    x = floats(MEGABYTE // 4)
    runner = model.runner()
    runner.set_input("x", x)
    for _ in range(3):
        model.run(x)
        runner.run()
    assert megabytes() == pytest.approx(2, abs=0.02)
    del runner
    assert megabytes() == pytest.approx(1, abs=0.02)
    del model
    assert megabytes() == 0
