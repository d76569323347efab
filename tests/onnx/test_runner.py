"""The runner, which binds inputs and the caller's own buffers."""

import threading

import ferrule
import numpy as np
import pytest
from small_models import f32, load, plain

MODEL = """
    g (float[N] a, float[N] b) => (float[N] sum, float[N] same, int64[1, M] found) {
        sum = Add(a, b) same = Identity(a) found = NonZero(a)
    }"""


@pytest.fixture
def runner():
    with load(MODEL) as model:
        made = model.runner()
    made.set_input(0, f32(0, 2))
    made.set_input("b", f32(10, 20))
    return made


def test_runs_again_and_again_on_the_same_memory(runner):
    a, total, same = np.zeros(4, np.float32)[::2], f32(0, 0), f32(0, 0)
    runner.set_input("a", a)
    runner.set_output("sum", total)
    runner.set_output(1, same)
    for step in range(3):
        a[:] = step, 1
        runner.run()
        assert (total.tolist(), same.tolist()) == ([10 + step, 21], [step, 1])
        assert plain(runner.output("found")) == [[0, 1] if step else [1]]
    assert np.shares_memory(np.asarray(runner.output(0)), total)


def test_unbound_outputs_are_new_each_time(runner):
    buffer = f32(0, 0)
    runner.set_output("sum", buffer)
    runner.set_output("sum", None)
    runner.run()
    first = runner.results()
    runner.set_input("a", f32(1, 1))
    runner.run()
    assert plain(first) == {"sum": [10, 22], "same": [0, 2], "found": [[1]]}
    assert plain(runner.output("sum")) == [11, 21]
    assert buffer.tolist() == [0, 0]


def test_bad_keys_and_values(runner):
    with pytest.raises(IndexError, match="input 2 is out of range"):
        runner.set_input(2, f32(1))
    with pytest.raises(ferrule.Error, match="it has 'sum', 'same', 'found'"):
        runner.set_output("total", f32(1))
    with pytest.raises(TypeError, match="index or its name"):
        runner.output(1.5)
    with pytest.raises(TypeError, match="'a'"):
        runner.set_input("a", np.zeros(2))
    with pytest.raises(TypeError, match="'sum' is float32"):
        runner.set_output("sum", np.zeros(2))
    with pytest.raises(TypeError, match="contiguous"):
        runner.set_output("sum", np.zeros(4, np.float32)[::2])


def test_unset_input_and_early_results():
    runner = load(MODEL).runner()
    with pytest.raises(ValueError, match="input 'a' is not set"):
        runner.run()
    with pytest.raises(ferrule.Error, match="until it has run"):
        runner.results()


def test_buffer_of_the_wrong_shape_is_left_alone(runner):
    buffer = f32(7, 7, 7)
    runner.set_output("sum", buffer)
    with pytest.raises(ValueError, match=r"'sum' is float32\[2\], but its buffer is float32\[3\]"):
        runner.run()
    assert buffer.tolist() == [7, 7, 7]


def test_overlaps_are_refused(runner):
    memory = np.zeros(6, np.float32)
    runner.set_input("a", memory[1::-1])
    runner.set_output("sum", memory[1:3])
    with pytest.raises(ValueError, match="'sum' overlaps input 'a'"):
        runner.run()
    runner.set_output("sum", memory[2:4])
    runner.set_output("same", memory[3:5])
    with pytest.raises(ValueError, match="'same' overlaps that of 'sum'"):
        runner.run()
    runner.set_output("same", memory[4:6])
    runner.run()
    assert memory.tolist() == [0, 0, 10, 20, 0, 0]


def test_sharing_a_runner_is_an_error():
    entered, leave = threading.Event(), threading.Event()

    def wait(inputs, attributes):
        entered.set()
        leave.wait(60)
        return inputs[0]

    runner = load("g (float[1] x) => (y) { y = Wait(x) }", operators={"Wait": wait}).runner()
    runner.set_input(0, f32(1))
    thread = threading.Thread(target=runner.run)
    thread.start()
    try:
        assert entered.wait(60)
        for call in runner.run, runner.results, lambda: runner.set_input(0, f32(2)):
            with pytest.raises(ferrule.Error, match="in use"):
                call()
    finally:
        leave.set()
        thread.join()
    assert plain(runner.results()) == {"y": [1]}
