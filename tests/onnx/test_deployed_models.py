"""Models as they are deployed: quantised, optimised by ONNX Runtime's tools, or for text."""

import ferrule
import numpy as np
import onnx
import pytest
import zoo
from conformance import load
from graphs import Graph, agree_on
from operators import by_onnxruntime, floats, text
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer


def microsoft_operators(model):
    return {node.op_type for node in model.graph.node if node.domain == "com.microsoft"}


@pytest.mark.parametrize(
    "vectorizer",
    [TfidfVectorizer(ngram_range=(1, 2)), CountVectorizer(), TfidfVectorizer(analyzer="char")],
    ids=["tf-idf", "counts", "characters"],
)
@pytest.mark.filterwarnings("ignore:The conversion of CountVectorizer")
def test_text_pipeline(vectorizer):
    rng = np.random.default_rng(0)
    words = ["the", "Cat", "sat", "on", "a", "mat,", "café", "42", "dogs", "don't", "bark!"]
    texts = [" ".join(rng.choice(words, rng.integers(0, 12))) for _ in range(90)]
    labels = [int("Cat" in each) for each in texts[:60]]
    model = zoo.from_text_pipeline(vectorizer, texts[:60], labels)
    assert microsoft_operators(model) == {"Tokenizer"}
    agree_on(model, {"x": text(texts[60:])[:, None]}, {"x": text([["a cat"]])})


@pytest.mark.parametrize("form", ["dynamic", "QDQ", "QOperator"])
def test_quantized_network(tmp_path, form):
    g = Graph()
    x = g.Relu(g.Conv(g.input(2, 3, 9, 9), g.random(8, 3, 3, 3), g.random(8), pads=[1] * 4))
    x = g.Add(x, g.Conv(x, g.random(8, 1, 3, 3), group=8, pads=[1] * 4))
    x = g.Flatten(g.GlobalAveragePool(g.Concat(x, g.Sigmoid(x), axis=1)))
    y = g.MatMul(g.Gemm(x, g.random(9, 16), g.random(9), transB=1), g.random(9, 5))
    onnx.save(onnx.shape_inference.infer_shapes(g.model(y)), tmp_path / "float.onnx")
    model = zoo.quantized(tmp_path / "float.onnx", tmp_path / "int8.onnx", form, [g.feeds])
    assert ("QLinearAdd" in microsoft_operators(model)) == (form == "QOperator")
    agree_on(model, g.feeds)


@pytest.mark.full
def test_optimized_minilm():
    model = zoo.optimized_minilm()
    assert {"Attention", "SkipLayerNormalization", "BiasGelu"} <= microsoft_operators(model)
    agree_on(model, zoo.tokens(16), zoo.tokens(37, batch=3))


@pytest.mark.full
def test_quantized_minilm_is_as_near_to_the_float_one_as_in_onnxruntime():
    """A last bit that differs can change a code, so the two cannot be compared directly."""
    model, feeds = onnx.load(zoo.minilm_path("model_quantized")), zoo.tokens(37, batch=3)
    [exact] = ferrule.load(zoo.minilm_path()).run(feeds).values()
    [ours], [theirs] = (
        load(model.SerializeToString()).run(feeds).values(),
        by_onnxruntime(model, feeds),
    )
    assert 1 - zoo.least_cosine(ours, exact) < 1.5 * (1 - zoo.least_cosine(theirs, exact))


@pytest.mark.full
@pytest.mark.parametrize(("name", "cosine"), [("model", 0.99999), ("model_quantized", 0.99)])
def test_kokoro(name, cosine):
    """It rounds each sound's length, and reads the phase of an STFT's rounding noise.

    A last bit can change either, so onnxruntime is given our lengths and our transform.
    """
    model, feeds = onnx.load(zoo.kokoro_path(name)), zoo.phonemes()
    feeds["style"] = floats(1, 256, low=-0.2, high=0.2)
    graph = model.graph
    [rounding] = [node for node in graph.node if node.op_type == "Round"]
    [stft] = [node for node in graph.node if node.op_type == "STFT"]
    for tapped in rounding.input[0], rounding.output[0], stft.output[0]:
        graph.output.add(name=tapped)
    ours = load(model.SerializeToString()).run(feeds)
    for node in rounding, stft:
        value = np.asarray(ours[node.output[0]])
        graph.initializer.append(onnx.numpy_helper.from_array(value, node.output[0]))
        graph.node.remove(node)
    for actual, expected in zip(ours.values(), by_onnxruntime(model, feeds)[:2], strict=False):
        assert zoo.least_cosine(actual, expected) > cosine
