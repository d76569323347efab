"""Operators that the user supplies."""

import ferrule
import numpy as np
import pytest
from small_models import f32, load, plain

ONE = "g (float[2] x) => (y) { t = com.example.Mine(x) y = Neg(t) }"


def test_inputs_attributes_and_outputs():
    seen = []

    def mine(inputs, attributes):
        seen.append((inputs, attributes))
        return np.asarray(inputs[0]) * 2, np.array([[1, 2], [3, 4]]).T

    text = """g (float[2] x) => (a, b) {
        a, b = com.example.Mine <i = 1, f = 0.5, s = "é", l = [1, 2], t = int32[1] {7}> (x, , x)
    }"""
    model = load(text, operators={"com.example::Mine": mine, "Mine": print})
    assert plain(model.run(f32(1, 2))) == {"a": [2, 4], "b": [[1, 3], [2, 4]]}
    model.close()
    inputs, attributes = seen[0]
    assert plain(inputs) == [[1, 2], None, [1, 2]]
    assert plain(attributes) == {"i": 1, "f": 0.5, "s": "é", "l": [1, 2], "t": [7]}
    assert attributes["t"].dtype == "int32"


def test_belongs_to_one_model_and_may_replace_a_standard_operator():
    operators = {"Mine": lambda inputs, _: inputs[0], "Neg": lambda inputs, _: f32(42)}
    assert plain(load(ONE, operators=operators).run(f32(1, 2))) == {"y": [42]}
    with pytest.raises(ferrule.Error, match=r"com\.example::Mine is not supported"):
        load(ONE)


def test_is_called_by_each_run_even_on_constants():
    counter = iter(range(9))
    model = load("g () => (y) { y = Next() }", operators={"Next": lambda *_: f32(next(counter))})
    assert [plain(model.run()["y"]) for _ in range(2)] == [[0], [1]]


def test_exception_comes_back_as_the_same_object():
    error = KeyError("mine")

    def fail(inputs, attributes):
        raise error

    with pytest.raises(KeyError) as caught:
        load(ONE, operators={"Mine": fail}).run(f32(1, 2))
    assert caught.value is error


@pytest.mark.parametrize(
    ("result", "error", "message"),
    [(3, TypeError, "expected an array"), ([], ValueError, "returned 0 values for 1")],
)
def test_wrong_result(result, error, message):
    with pytest.raises(error, match=f"Mine 't': .*{message}"):
        load(ONE, operators={"Mine": lambda *_: result}).run(f32(1, 2))


def test_may_run_its_own_model():
    def countdown(inputs, attributes):
        x = np.asarray(inputs[0])
        return model.run(x - 1)["y"] if x[0] > 0 else x

    model = load(ONE, operators={"Mine": countdown})
    assert plain(model.run(f32(2, 5))) == {"y": [0, -3]}
    model.close()
