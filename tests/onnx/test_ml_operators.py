"""Every ai.onnx.ml operator, against onnxruntime or ONNX's reference evaluator."""

import numpy as np
import onnx
import pytest
import scipy.special
from conformance import load
from graphs import agree_on
from onnx import TensorProto as Proto
from onnx import helper, numpy_helper
from operators import (
    agree,
    by_onnxruntime,
    by_reference,
    f32,
    floats,
    i64,
    integers,
    model_of,
    run,
    text,
)

ML = "ai.onnx.ml"
X = floats(20, 3)
NUMBERS = [X, X.astype(np.float64), integers(20, 3), integers(20, 3, dtype=np.int32)]
WORDS = text([["b", "ä"], ["", "unknown"]])
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
REFERENCE = {"oracle": by_reference}
ROWS = []


def row(op, opsets, *inputs, **attributes):
    for opset in np.atleast_1d(opsets).tolist():
        ROWS.append(pytest.param(op, opset, inputs, attributes, id=f"{op}-{opset}-{len(ROWS)}"))


def values(count):
    return floats(count, low=-1, high=1).tolist()


def tensor(items, dtype):
    return numpy_helper.from_array(np.array(items, dtype))


def features():
    for x in NUMBERS:
        row("Scaler", 1, x, offset=values(3), scale=[2.0, -1.0, 0.5])
        row("Binarizer", 1, x, threshold=1.0, **REFERENCE)
        row("ArrayFeatureExtractor", 1, x, i64([2, 0, 2]))
        row("FeatureVectorizer", 1, x, x, x, inputdimensions=[2, 3, 5])
        row(
            "OneHotEncoder",
            1,
            x.astype(np.int64) if x.dtype == np.int32 else x,
            cats_int64s=[2, -1],
        )
        for norm in ["MAX", "L1", "L2"]:
            row("Normalizer", 1, np.vstack([x, 0 * x[:1]]), norm=norm)
    row("Scaler", 1, X[0], offset=[1.0], scale=[3.0])
    row("ArrayFeatureExtractor", 1, text(["a", "b", "c"]), i64([[2], [0]]))
    gaps = f32([[np.nan, 0], [1, np.nan]])
    row("Imputer", 1, gaps, imputed_value_floats=[5.0, 6.0], replaced_value_float=np.nan)
    row("Imputer", 1, gaps, imputed_value_floats=[5.0], replaced_value_float=0.0)
    row("Imputer", 1, integers(4, 2), imputed_value_int64s=[50, 60], replaced_value_int64=-1)


def categories():
    row("OneHotEncoder", 1, WORDS, cats_strings=["ä", "", "b"])
    pairs = {"cats_strings": ["ä", "b"], "cats_int64s": [7, -2]}
    for x in [WORDS, i64([-2, 0, 1, 7])]:
        row("CategoryMapper", 1, x, default_int64=9, default_string="?", **pairs)
    row("LabelEncoder", 1, WORDS, classes_strings=["ä", "b"], default_int64=9)
    row("LabelEncoder", 1, i64([1, 0, 5]), classes_strings=["ä", "b"], default_string="?")
    row("LabelEncoder", [2, 4], WORDS, keys_strings=["ä", "b"], values_floats=[1.5, 2.5])
    row("LabelEncoder", [2, 4], i64([3, 4]), keys_int64s=[4], values_strings=["four"])
    row("LabelEncoder", 2, i64([3, 4]), keys_int64s=[4], values_int64s=[8], default_int64=0)
    row("LabelEncoder", 4, f32([np.nan, 1, 2]), keys_floats=[1.0, np.nan], values_int64s=[5, 6])
    row("LabelEncoder", 4, i64([1]), keys_int64s=[1, 1], values_int64s=[5, 6], **REFERENCE)
    tensors = {"values_tensor": tensor([5, 6], np.int16), "default_tensor": tensor([9], np.int16)}
    row("LabelEncoder", 4, WORDS, keys_strings=["ä", "b"], **tensors)


def linear_and_svm():
    three = {"classlabels_strings": ["a", "b", "c"], "outputs": 2}
    two = {"classlabels_ints": [5, 7], "outputs": 2}
    for transform in TRANSFORMS:
        weights = {"coefficients": values(9), "intercepts": values(3), "post_transform": transform}
        row("LinearClassifier", 1, X, **weights, **three)
        row("LinearRegressor", 1, X, targets=3, **weights)
    for x in [*NUMBERS, X[0]]:
        row("LinearClassifier", 1, x, coefficients=values(6), intercepts=values(2), **two)
    row("LinearRegressor", 1, X, coefficients=values(3))
    for transform in ["NONE", "LOGISTIC"]:
        one = {"coefficients": values(3), "intercepts": [0.1], "post_transform": transform}
        row("LinearClassifier", 1, X, **one, **two)
        pair = {"coefficients": values(4), "rho": [0.1], "vectors_per_class": [1, 3]}
        pair |= {"support_vectors": values(12), "kernel_params": [0.5, 0.0, 0.0]}
        row("SVMClassifier", 1, X, kernel_type="RBF", post_transform=transform, **pair, **two)
    for kernel in ["LINEAR", "POLY", "RBF", "SIGMOID"]:
        machine = {"kernel_type": kernel, "kernel_params": [0.1, 0.5, 4.0]}
        machine["support_vectors"] = values(3 * 70)
        single = {"n_supports": 70, "coefficients": values(70), "rho": [0.2], **machine}
        row("SVMRegressor", 1, X, **single)
        row("SVMRegressor", 1, X, one_class=1, **single)
        machine |= {"vectors_per_class": [20, 1, 49], "coefficients": values(140), "rho": values(3)}
        row("SVMClassifier", 1, X, **machine, **three)
        row("SVMClassifier", 1, X, prob_a=[-1.0, -2.0, -0.5], prob_b=values(3), **machine, **three)
    plain = {"rho": [0.2], "kernel_params": [0.0, 0.0, 0.0]}
    row("SVMRegressor", 1, X, coefficients=values(3), **plain)


def random_trees(seed, prefix, targets, modes=MODES, count=11, single=6):
    """Trees of the older operators, with scattered ids, and thresholds that inputs often equal.

    The first `single` of them have one target each.
    """
    rng, nodes, leaves = np.random.default_rng(seed), [], []

    def grow(tree, ids, depth):
        me = next(ids)
        node = [tree, me, 0, 0.0, "LEAF", 0, 0, 0]
        nodes.append(node)
        if depth > 0 and (depth > 6 or rng.random() < 0.7):
            node[2:5] = int(rng.integers(3)), float(rng.integers(-2, 3)), str(rng.choice(modes))
            node[5:] = grow(tree, ids, depth - 1), grow(tree, ids, depth - 1), int(rng.integers(2))
        else:
            chosen = [tree % targets] if tree < single else range(targets)
            leaves.extend([tree, me, target, float(rng.normal())] for target in chosen)
        return me

    for tree in range(count):
        grow(tree, (i ^ 5 for i in range(9999)), tree % 8 + 5 * (tree % 50 == 49))
    names = ["treeids", "nodeids", "featureids", "values", "modes", "truenodeids", "falsenodeids"]
    names = [f"nodes_{name}" for name in [*names, "missing_value_tracks_true"]]
    names += [f"{prefix}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
    columns = [*zip(*nodes, strict=True), *zip(*leaves, strict=True)]
    return {name: list(column) for name, column in zip(names, columns, strict=True)}


WHOLE = integers(150, 3, low=-3, high=4).astype(np.float32)
GAPS = np.where(WHOLE == 3, np.float32("nan"), np.where(WHOLE == -3, -np.float32("inf"), WHOLE))


def trees():
    for x in [WHOLE, GAPS, GAPS[:5], WHOLE[:1]]:
        for seed, aggregate in enumerate(["SUM", "AVERAGE", "MIN", "MAX"]):
            forest = random_trees(seed, "target", 2, MODES if seed % 2 else MODES[:4])
            forest |= {"n_targets": 2, "aggregate_function": aggregate, "base_values": [1.0, 2.0]}
            row("TreeEnsembleRegressor", [1, 3], x, **forest)
    for x in [WHOLE, WHOLE.astype(np.float64), WHOLE.astype(np.int64), WHOLE.astype(np.int32)]:
        forest = random_trees(4, "class", 3)
        row("TreeEnsembleClassifier", [1, 3], x, outputs=2, classlabels_int64s=[4, 9, 2], **forest)
    labels = {"classlabels_strings": ["a", "b", "c"], "base_values": values(3), "outputs": 2}
    for transform in TRANSFORMS:
        row("TreeEnsembleClassifier", 3, GAPS, post_transform=transform, **labels, **forest)
    binary = random_trees(5, "class", 1) | {"classlabels_int64s": [5, 7], "outputs": 2}
    row("TreeEnsembleClassifier", 3, GAPS, post_transform="LOGISTIC", base_values=[0.3], **binary)
    row("TreeEnsembleClassifier", 3, GAPS, **binary)
    binary["class_weights"] = [abs(weight) / 17 for weight in binary["class_weights"]]
    row("TreeEnsembleClassifier", 3, GAPS, **binary)

    precise = random_trees(6, "target", 1)
    precise["nodes_values_as_tensor"] = tensor(np.add(precise.pop("nodes_values"), 1e-12), float)
    precise["target_weights_as_tensor"] = tensor(precise.pop("target_weights"), float)
    row("TreeEnsembleRegressor", 3, WHOLE.astype(np.float64), n_targets=1, **precise)
    for dtype in [np.float32, np.float64]:
        for aggregate in range(4):
            row(
                "TreeEnsemble",
                5,
                GAPS.astype(dtype),
                **ensemble(dtype),
                aggregate_function=aggregate,
            )
        row("TreeEnsemble", 5, GAPS[:3].astype(dtype), **ensemble(dtype))


def ensemble(dtype=np.float32):
    """Three trees: one with sets, one with a comparison, and one that is a single leaf."""
    return {
        "n_targets": 2,
        "tree_roots": [0, 3, 4],
        "nodes_modes": tensor([6, 1, 6, 2, 0], np.uint8),
        "nodes_featureids": [0, 1, 2, 1, 0],
        "nodes_splits": tensor([0, 1, 0, -1, 0], dtype),
        "nodes_truenodeids": [1, 0, 2, 4, 6],
        "nodes_trueleafs": [0, 1, 1, 1, 1],
        "nodes_falsenodeids": [2, 1, 3, 5, 6],
        "nodes_falseleafs": [0, 1, 1, 1, 1],
        "nodes_missing_value_tracks_true": [0, 1, 0, 0, 0],
        "membership_values": tensor([2, -1, np.nan, 0, np.nan], dtype),
        "leaf_targetids": [0, 1, 0, 1, 1, 0, 0],
        "leaf_weights": tensor([1, -2, 3, 4, 5, 6, 0.5], dtype),
    }


for family in [features, categories, linear_and_svm, trees]:
    family()


@pytest.mark.parametrize(("op", "opset", "inputs", "attributes"), ROWS)
def test_agrees_with_the_oracle(op, opset, inputs, attributes):
    agree(op, opset, inputs, domain=ML, **attributes)


def test_probit_inverts_the_normal_distribution():
    p = f32([[0, 1e-30, 1e-6, 0.2, 0.5, 0.9, 0.99999, 1, 1.5]]).T
    (y,) = run("LinearRegressor", 1, [p], domain=ML, coefficients=[1.0], post_transform="PROBIT")
    np.testing.assert_allclose(y, scipy.special.ndtri(p.astype(float)), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tree_ensemble_numbers_its_transforms_as_the_schema_does(dtype):
    raw, softmax, logistic = (
        run("TreeEnsemble", 5, [GAPS.astype(dtype)], 1, ML, **ensemble(dtype), post_transform=i)[0]
        for i in range(3)
    )
    np.testing.assert_allclose(softmax, scipy.special.softmax(raw, axis=1), rtol=1e-5)
    np.testing.assert_allclose(logistic, scipy.special.expit(raw), rtol=1e-5)


def test_a_linear_svm_gives_the_label_of_its_best_score():
    machine = {"coefficients": values(9), "rho": [0.2], "classlabels_ints": [4, 9, 2]}
    labels, scores = run("SVMClassifier", 1, [X], 2, ML, **machine)
    expected = X @ f32(values(9)).reshape(3, 3).T + 0.2
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    assert labels.tolist() == i64([4, 9, 2])[expected.argmax(axis=1)].tolist()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("threshold", [0.1, 0.5, 1e300, -1e300, np.inf, -np.inf, np.nan])
def test_float32_rows_compare_exactly_with_double_thresholds(mode, threshold):
    near = np.float32(0.1)
    x = f32([[np.nextafter(near, f32(0)), near, 0.5, 3e38, -3e38, np.inf, -np.inf, 0]]).T
    stump = {"nodes_treeids": [0] * 3, "nodes_nodeids": [0, 1, 2], "nodes_featureids": [0] * 3}
    stump |= {"nodes_truenodeids": [1, 0, 0], "nodes_falsenodeids": [2, 0, 0], "n_targets": 1}
    stump |= {"nodes_modes": [mode, "LEAF", "LEAF"], "target_ids": [0], "target_treeids": [0]}
    stump |= {"nodes_values_as_tensor": tensor([threshold, 0, 0], float), "target_nodeids": [1]}
    (y,) = run("TreeEnsembleRegressor", 3, [x], domain=ML, target_weights=[1.0], **stump)
    tests = [np.less_equal, np.less, np.greater_equal, np.greater, np.equal, np.not_equal]
    assert y.tolist() == tests[MODES.index(mode)](x.astype(float), threshold).tolist()


@pytest.mark.parametrize(("targets", "single"), [(1, 0), (3, 150), (3, 99), (7, 99), (20, 99)])
def test_a_row_of_a_large_forest_scores_the_same_alone_and_in_a_batch(targets, single):
    forest = random_trees(targets, "target", targets, MODES[:4], 150, single)
    model = model_of("TreeEnsembleRegressor", 3, [WHOLE], domain=ML, n_targets=targets, **forest)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    loaded = load(model.SerializeToString())
    for x in [WHOLE, -WHOLE, GAPS]:  # Negation makes zeros of the other sign.
        batch = np.asarray(loaded.run(x)["y0"])
        np.testing.assert_allclose(batch, by_onnxruntime(model, {"x0": x})[0], atol=1e-4)
        rows = [np.asarray(loaded.run(row[None])["y0"])[0] for row in x]
        np.testing.assert_array_equal(rows, batch)


def test_shared_branches_do_not_multiply():
    depth = 200  # Both children of each node are the next node, which makes 2^200 paths.
    chain = {"nodes_modes": tensor([0] * depth, np.uint8), "nodes_featureids": [0] * depth}
    chain |= {"nodes_splits": tensor([0] * depth, np.float32), "tree_roots": [0, 7]}
    for side, leaf in [("true", 0), ("false", 1)]:
        chain[f"nodes_{side}nodeids"] = [*range(1, depth), leaf]
        chain[f"nodes_{side}leafs"] = [0] * (depth - 1) + [1]
    chain |= {"leaf_targetids": [0, 0], "leaf_weights": tensor([1, 5], np.float32), "n_targets": 1}
    (y,) = run("TreeEnsemble", 5, [X], domain=ML, **chain)
    assert y.tolist() == np.where(X[:, :1] <= 0, 2, 10).tolist()


def map_model(op, key, value, result, **attributes):
    kind = helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))
    graph = helper.make_graph(
        [helper.make_node(op, ["x"], ["y"], domain=ML, **attributes)],
        op,
        [helper.make_value_info("x", kind)],
        [helper.make_tensor_value_info("y", result, None)],
    )
    imports = [helper.make_opsetid("", 18), helper.make_opsetid(ML, 1)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def test_dict_vectorizer():
    vocabulary = {"string_vocabulary": ["b", "ä", "c"]}
    model = map_model("DictVectorizer", Proto.STRING, Proto.FLOAT, Proto.FLOAT, **vocabulary)
    agree_on(model, {"x": {"ä": 1.5, "other": 9.0, "b": 2.5}})
    vocabulary = {"int64_vocabulary": [7, 3, 1]}
    model = map_model("DictVectorizer", Proto.INT64, Proto.FLOAT, Proto.FLOAT, **vocabulary)
    agree_on(model, {"x": {1: 1.5, 7: 2.5}})


@pytest.mark.parametrize(
    ("target", "form"),
    [("FLOAT", {}), ("STRING", {}), ("INT64", {"map_form": "SPARSE", "max_map": 5})],
)
def test_cast_map(target, form):
    cast = {"cast_to": f"TO_{target}", "map_form": "DENSE", "max_map": 1, **form}
    model = map_model("CastMap", Proto.INT64, Proto.FLOAT, getattr(Proto, target), **cast)
    agree_on(model, {"x": {3: 1.5, 0: -2.25, 9: 4.0}})


def test_cast_map_reads_numbers_in_strings():
    model = map_model("CastMap", Proto.INT64, Proto.STRING, Proto.INT64, cast_to="TO_INT64")
    result = load(model.SerializeToString()).run(x={2: "9007199254740993", 1: "-2.5"})
    assert np.asarray(result["y"]).tolist() == [[-2, 9007199254740993]]


@pytest.mark.parametrize(
    "labels", [{"classlabels_int64s": [4, 9, 2]}, {"classlabels_strings": "cab"}]
)
def test_zip_map(labels):
    labels = {name: list(items) for name, items in labels.items()}
    model = onnx.shape_inference.infer_shapes(model_of("ZipMap", 1, [X], domain=ML, **labels))
    agree_on(model, {"x0": X})


def test_every_ml_operator_is_tested():
    schemas = onnx.defs.get_all_schemas_with_history()
    untested = {schema.name for schema in schemas if schema.domain == ML}
    assert untested - {case.values[0] for case in ROWS} == {"DictVectorizer", "CastMap", "ZipMap"}
