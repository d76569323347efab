"""Damaged attributes and shapes of the neural-network and ML operators are errors, not crashes."""

import contextlib
import os

import ferrule
import numpy as np
import pytest
import test_ml_operators as ml
import test_nn_operators as nn
from operators import f32, floats, i64, run

ERRORS = (ferrule.Error, ValueError, IndexError, TypeError, OverflowError, MemoryError)
ROUNDS = int(os.environ.get("FERRULE_DAMAGE_ROUNDS", "3"))
IMAGE, FILTERS = floats(1, 4, 5, 5), floats(2, 4, 3, 3)
LAYER = floats(2, 1, 3), floats(1, 4, 3), floats(1, 4, 4)
HEADS = floats(1, 2, 3, 4)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("MatMul", [floats(2, 3), floats(4, 2)], {}, "cannot be multiplied"),
        ("Gemm", [floats(2, 3), floats(3, 2), floats(3)], {}, "does not broadcast"),
        ("Conv", [IMAGE, floats(2, 3, 3, 3)], {}, "4 channels"),
        ("Conv", [IMAGE, FILTERS], {"group": 0}, "0 groups"),
        ("Conv", [IMAGE, FILTERS], {"strides": [0, 1]}, "strides"),
        ("Conv", [IMAGE, FILTERS], {"pads": [1, 1]}, "pads"),
        ("Conv", [IMAGE, FILTERS], {"dilations": [9, 9]}, "does not fit"),
        ("Conv", [IMAGE, FILTERS], {"kernel_shape": [2, 2]}, "kernel_shape"),
        ("Conv", [IMAGE, FILTERS, floats(3)], {}, "bias"),
        ("MaxPool", [IMAGE], {"kernel_shape": [2]}, "2 spatial axes"),
        (
            "MaxUnpool",
            [IMAGE[..., :1], i64(np.full((1, 4, 5, 1), 99))],
            {"kernel_shape": [1, 1]},
            "99",
        ),
        ("BatchNormalization", [IMAGE, *[floats(3)] * 4], {}, "needs 4 values"),
        ("Softmax", [IMAGE], {"axis": 4}, "axis"),
        ("RNN", [*LAYER, None, np.array([3], np.int32)], {}, "sequence length 3"),
        ("RNN", LAYER, {"activations": ["Cosine"]}, "cosine"),
        ("LSTM", LAYER, {}, "R has shape"),
        ("Attention", [HEADS, HEADS[..., :3], HEADS], {}, "do not match"),
        (
            "RotaryEmbedding",
            [HEADS, floats(5, 2), floats(5, 2), i64([[0, 1, 5]])],
            {},
            "position 5",
        ),
    ],
)
def test_the_error_names_the_cause(op, inputs, attributes, message):
    with pytest.raises(ERRORS, match=message):
        run(op, 23, inputs, **attributes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 2, 4, 6]}, "cycle"),
        ({"nodes_truenodeids": [5, 0, 2, 4, 6]}, "tree node 5"),
        ({"nodes_falsenodeids": [2, 7, 3, 5, 6]}, "leaf 7"),
        ({"tree_roots": [-1]}, "tree node -1"),
        ({"nodes_featureids": [0, 1, 3, 1, 0]}, "has 3 features"),
        ({"nodes_featureids": [0, 1, -1, 1, 0]}, "feature -1"),
        ({"nodes_featureids": [0, 1]}, "nodes_featureids has 2 values"),
        ({"leaf_targetids": [0, 1, 0, 1, 2, 0, 0]}, "target 2"),
        ({"n_targets": 2**40}, "number of targets"),
        ({"nodes_modes": ml.tensor([6, 7, 6, 2, 0], np.uint8)}, "mode 7"),
        ({"membership_values": ml.tensor([1, np.nan], np.float32)}, "too few sets"),
    ],
)
def test_damaged_trees_are_refused(change, message):
    with pytest.raises(ERRORS, match=message):
        run("TreeEnsemble", 5, [ml.X], domain=ml.ML, **(ml.ensemble() | change))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("nodes_truenodeids", lambda trees: trees["nodes_nodeids"][-1] + 999, "has no node"),
        ("nodes_truenodeids", lambda trees: trees["nodes_nodeids"][1], "cycle"),
        ("nodes_nodeids", lambda trees: trees["nodes_nodeids"][2], "two nodes"),
        ("nodes_modes", lambda trees: "BRANCH_MAYBE", "BRANCH_MAYBE"),
        ("target_ids", lambda trees: 1, "target 1"),
    ],
)
def test_damaged_older_trees_are_refused(name, value, message):
    trees = ml.random_trees(0, "target", 1)
    trees["nodes_modes"][1] = "BRANCH_LEQ"
    trees[name][1] = value(trees)
    with pytest.raises(ERRORS, match=message):
        run("TreeEnsembleRegressor", 3, [ml.X], domain=ml.ML, n_targets=1, **trees)


def test_an_unknown_category_is_an_error_if_the_model_says_so():
    with pytest.raises(ValueError, match="element 1"):
        run("OneHotEncoder", 1, [f32([1, np.nan])], domain=ml.ML, cats_int64s=[0, 1], zeros=0)


def damaged(value, rng):
    """The value with one thing wrong: a number, a length, an extent or a rank."""
    if isinstance(value, np.ndarray | np.generic):
        shape = list(value.shape)
        axis = rng.integers(len(shape) + 1)
        shape[axis : axis + rng.integers(2)] = [[], [0], [1], [2], [7]][rng.integers(5)]
        return np.resize(value, shape) if value.size else value
    if isinstance(value, list):
        at = rng.integers(len(value))
        return [
            *value[:at],
            *[damaged(value[at], rng)] * rng.integers(3),
            *value[at + 1 :],
        ] or value
    if isinstance(value, int):
        return int(rng.choice([0, -1, 1, 2, value + 1, 2**31 - 1, 2**62, -(2**63)]))
    return float(rng.choice([0, -1, np.nan, np.inf])) if isinstance(value, float) else value


@pytest.mark.parametrize(("family", "domain"), [(nn, ""), (ml, ml.ML)], ids=["nn", "ml"])
def test_random_damage_never_crashes(family, domain):
    rng, attempts, survivors = np.random.default_rng(0), 0, 0
    for op, opset, inputs, attributes in [case.values for case in family.ROWS] * ROUNDS:
        attributes = {name: value for name, value in attributes.items() if name != "oracle"}
        outputs, inputs = attributes.pop("outputs", 1), list(inputs)
        for _ in range(rng.integers(1, 3)):
            key = [*attributes, *range(len(inputs))][rng.integers(len(attributes) + len(inputs))]
            holder = attributes if isinstance(key, str) else inputs
            holder[key] = damaged(holder[key], rng)
        attempts += 1
        with contextlib.suppress(*ERRORS):
            run(op, opset, inputs, outputs, domain, **attributes)
            survivors += 1
    assert attempts / 20 < survivors < attempts * 0.8
