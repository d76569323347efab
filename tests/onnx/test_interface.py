"""A model as a module: its inputs, outputs, results and lifetime."""

import gc
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import ferrule
import numpy as np
import onnx
import pytest
from operators import by_onnxruntime, floats
from small_models import convolutional, f32, load, parse, plain, plugin, run, steps

PAIR = """
    g (float[N, 3] a, float[N, ?] b) => (float[N, 3] y, z, float[N, 3] y) {
        y = Neg(a) z = Shape(b)
    }"""
SCORES = """
    g (float[N, 2] x) => (seq(map(string, float)) scores) {
        scores = ai.onnx.ml.ZipMap <classlabels_strings = ["cat", "dog"]> (x)
    }"""


def test_ports():
    model = load(PAIR)
    assert [(p.name, p.type, p.dtype, p.shape) for p in model.inputs] == [
        ("a", "float32[N, 3]", "float32", ["N", 3]),
        ("b", "float32[N, ?]", "float32", ["N", None]),
    ]
    assert [(p.name, p.shape) for p in model.outputs] == [
        ("y", ["N", 3]),
        ("z", None),
        ("y", ["N", 3]),
    ]


def test_index_by_name_is_the_earliest():
    model = load(PAIR)
    assert (model.input_index("b"), model.output_index("y"), model.output_index("z")) == (1, 0, 1)
    assert list(model.run(floats(1, 3), floats(1, 1))) == ["y", "z"]
    with pytest.raises(ferrule.Error, match="no input 'c'; it has 'a', 'b'"):
        model.input_index("c")


def test_name_and_metadata(tmp_path):
    model = parse(PAIR)
    model.producer_name, model.producer_version = "lathe", "2"
    onnx.helper.set_model_props(model, {"kind": "mine", "licence": "MIT"})
    onnx.save(model, tmp_path / "wine.v2.onnx")
    loaded = ferrule.load(tmp_path / "wine.v2.onnx")
    assert loaded.name == "wine.v2"
    expected = {"kind": "model", "licence": "MIT", "producer": "lathe 2", "opset": "18"}
    assert loaded.metadata.items() >= expected.items()


def test_metadata_is_whole():
    model = parse(PAIR)
    model.doc_string, model.domain, model.model_version = "Negates.", "org.example", 7
    model.producer_name, model.graph.doc_string = "lathe", "Two nodes."
    own = {"kind": "a", "property.kind": "b", "producer": "c", "onnx.domain": "d", "nul": "\0"}
    onnx.helper.set_model_props(model, own)
    expected = {
        "kind": "model",
        "property.kind": "b",
        "property.property.kind": "a",
        "producer": "lathe",
        "property.producer": "c",
        "onnx.domain": "org.example",
        "property.onnx.domain": "d",
        "nul": "\0",
        "onnx.doc_string": "Negates.",
        "onnx.model_version": "7",
        "onnx.ir_version": str(model.ir_version),
        "onnx.graph.name": "g",
        "onnx.graph.doc_string": "Two nodes.",
    }
    assert load(model).metadata.items() >= expected.items()


BRANCHES = """
    g (float[N] x) => (float[N] e, float[N] s, float[N] c, float[N] x) {
        e = Exp(x) s = Sin(e) n = Neg(e) c = Cos(n)
    }"""


@pytest.mark.parametrize(
    "only",
    [
        lambda *names: load(BRANCHES).select(*names),
        lambda *names: load(BRANCHES).select("x", "s", "e", "c").select(*names),
        lambda *names: load(BRANCHES, outputs=names),
        lambda *names: pickle.loads(pickle.dumps(load(BRANCHES).select(*names))),
    ],
    ids=["selected", "selected twice", "loaded", "pickled"],
)
def test_only_the_chosen_outputs_are_computed(only):
    x = floats(5)
    whole = plain(load(BRANCHES).run(x))
    for names, operators in {"s": ["Exp", "Sin"], "ce": ["Exp", "Neg", "Cos"], "x": []}.items():
        model = only(*names)
        assert [port.name for port in model.outputs] == list(names)
        assert list(plain(model.run(x)).items()) == [(name, whole[name]) for name in names]
        assert steps(model, x=x) == operators
    with pytest.raises(ferrule.Error, match="no output 'n'; it has '"):
        only("n")


def test_a_selection_outlives_its_model():
    gc.collect()
    before = ferrule.live()
    w = floats(512, 512)
    whole = load(parse("g (float[512] x) => (y, z) { y = MatMul(x, w) z = Neg(x) }", w=w))
    part = whole.select("y")
    with pytest.raises(ValueError, match="at least one"):
        whole.select()
    whole.close()
    np.testing.assert_allclose(part.run(np.eye(512, dtype=np.float32)[3])["y"], w[3])
    part.close()
    assert ferrule.live() == before


@pytest.mark.parametrize(
    ("a", "error"),
    [
        (floats(2, 3, dtype=np.float64), TypeError),
        (floats(6), TypeError),
        (floats(2, 4), ValueError),
    ],
)
def test_inputs_are_checked(a, error):
    with pytest.raises(error, match="'a'"):
        load(PAIR).run(a, floats(2, 1))


def test_axes_with_one_name_must_agree():
    with pytest.raises(ValueError, match=r"N = 2 .*strict_shapes"):
        load(PAIR).run(floats(2, 3), floats(5, 1))


def test_without_strict_shapes_axes_with_one_name_may_differ():
    model, a, b = load(PAIR, strict_shapes=False), floats(2, 3), floats(5, 1)
    assert plain(model.run(a, b))["z"] == [5, 1]
    assert model.inputs[0].shape == ["N", 3]
    runner = model.runner()
    runner.set_input("a", a)
    runner.set_input("b", b)
    runner.run()
    assert plain(runner.output("z")) == [5, 1]
    assert plain(pickle.loads(pickle.dumps(model)).run(a, b))["z"] == [5, 1]
    with pytest.raises(ValueError, match="'a'"):
        model.run(floats(2, 4), b)


def test_an_overridable_initializer_may_be_given_by_name():
    text = "g (float[2] w, float[2] x, float[2] w) => (y) { v = Neg(w) y = Sum(x, v, fixed) }"
    model, x = load(parse(text, w=f32(1, 2), fixed=f32(10)), overridable=True), f32(0, 0)
    assert [(port.name, port.shape) for port in model.inputs] == [("x", [2]), ("w", [2])]
    assert plain(model.run(x)) == {"y": [9, 8]}
    assert plain(model.run(x, w=f32(3, 4))) == {"y": [7, 6]}
    assert plain(pickle.loads(pickle.dumps(model)).run(x, w=x)) == {"y": [10, 10]}
    runner = model.runner()
    runner.set_input("x", x)
    runner.run()
    assert plain(runner.results()) == {"y": [9, 8]}
    with pytest.raises(ValueError, match="'w'"):
        model.run(x, w=f32(1, 2, 3))
    with pytest.raises(TypeError, match="fixed"):
        model.run(x, fixed=f32(1))


def test_long_metadata_is_kept_and_what_a_signature_cannot_hold_is_named():
    model = parse(PAIR)
    notes = {f"alphabet {i}": "字\n" * 50_000 for i in range(8)}
    onnx.helper.set_model_props(model, {**notes, "all of it": "x" * 2**24})
    loaded = load(model)
    assert loaded.metadata.items() >= {**notes, "all of it": "x" * 2**24}.items()
    metadata = json.loads(loaded.signature)["metadata"]
    assert metadata.items() >= notes.items()
    assert metadata["ferrule.omitted"] == "all of it"


def test_strided_and_empty_inputs():
    a = floats(3, 4).T[::-2]
    assert run(PAIR, a=a, b=floats(2, 0)) == {"y": (-a).tolist(), "z": [2, 0]}


def test_outputs_never_share_memory_with_inputs_constants_or_each_other():
    model = load(parse("g (float[1] x) => (x, w, a, b) { a = Neg(x) b = Flatten(a) }", w=f32(5)))
    x = f32(1)
    first = model.run(x)
    for number, value in enumerate(first.values()):
        np.asarray(value)[...] = 10 + number
    assert plain(model.run(x)) == {"x": [1], "w": [5], "a": [-1], "b": [[-1]]}
    assert plain(first) == {"x": [10], "w": [11], "a": [12], "b": [[13]]}


def test_zipmap_as_maps_or_as_an_array():
    x = np.array([[0.25, 0.75], [1, 0]], np.float32)
    assert run(SCORES, x=x) == {"scores": [{"cat": 0.25, "dog": 0.75}, {"cat": 1, "dog": 0}]}
    assert load(SCORES).outputs[0].type == "list[map[string, float32]]"
    model = load(SCORES, zipmap=False)
    assert model.outputs[0].type == "float32[?, 2]"
    assert plain(model.run(x)) == {"scores": x.tolist()}


def test_map_in_and_out():
    text = "g (map(int64, string) m) => (map(int64, string) m) {}"
    assert run(text, m={3: "a", -1: "b"}) == {"m": {3: "a", -1: "b"}}
    assert run(text, m={}) == {"m": {}}


def test_bad_options():
    with pytest.raises(ValueError, match="threads"):
        load(PAIR, threads=-1)
    with pytest.raises(TypeError, match="thread_count"):
        load(PAIR, thread_count=1)
    with pytest.raises(TypeError, match="not a model"):
        plugin().inputs(plugin())


def test_many_threads_run_one_model():
    model = load(convolutional())
    batches = [floats(size, 1, 8, 8) for size in range(1, 9)]
    expected = [by_onnxruntime(convolutional(), {"image": batch})[0] for batch in batches]

    def check(index):
        for _ in range(100):
            scores = np.asarray(model.run(batches[index])["scores"])
            assert np.abs(scores - expected[index]).max() < 1e-4

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(8)))


def test_a_model_is_freed_and_its_results_outlive_it():
    gc.collect()
    before = ferrule.live()
    model = load(PAIR)
    y = model.run(floats(1, 3), floats(1, 1))["y"]
    model.close()
    assert plain(y) == (-floats(1, 3)).tolist()
    y.close()
    assert ferrule.live() == before


def test_profile_lists_each_node():
    model = load("g (float[N] x) => (y) { [first] a = Exp(x) [second] y = Sin(a) }")
    timings = model.profile({"x": floats(1000)}, repeat=3)
    assert [(t.node, t.operator) for t in timings] == [("first", "Exp"), ("second", "Sin")]
    assert all(t.seconds > 0 for t in timings)


@pytest.mark.parametrize("seed", range(30))
def test_memory_reuse_never_changes_a_random_graph(seed):
    generator = random.Random(seed)
    operators = {
        "Add({}, {})": np.add,
        "Sub({}, {})": np.subtract,
        "Max({}, {})": np.maximum,
        "Neg({})": lambda a, _: -a,
        "Flatten({})": lambda a, _: a,
        "Transpose({})": lambda a, _: a.T,
    }
    nodes = [
        (generator.choice(list(operators)), *generator.choices(range(max(0, i - 5), i + 1), k=2))
        for i in range(25)
    ]
    outputs = generator.sample(range(15, 26), 3)
    body = " ".join(
        f"v{i + 1} = " + op.format(f"v{a}", f"v{b}") for i, (op, a, b) in enumerate(nodes)
    )
    model = load(f"g (float[N, N] v0) => ({', '.join(f'v{i}' for i in outputs)}) {{ {body} }}")
    for size in 3, 3, 9, 9, 1, 9:
        values = [np.arange(size * size, dtype=np.float32).reshape(size, size)]
        for op, a, b in nodes:
            values.append(operators[op](values[a], values[b]))
        assert plain(model.run(values[0])) == {f"v{i}": values[i].tolist() for i in outputs}
