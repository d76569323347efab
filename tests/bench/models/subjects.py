"""The models that the benchmark runs, and their inputs. Each file is made once."""

import dataclasses
import importlib
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build" / "bench" / "models"
sys.path.append(str(HERE.parents[1] / "onnx"))

import zoo  # noqa: E402
from graphs import assert_outputs  # noqa: E402


def closely(actual, expected):
    assert_outputs(actual, expected, rtol=1e-3, atol=1e-4)


def in_direction(actual, expected):
    """For 8-bit activations, in which a last bit that differs can change a code."""
    for ours, theirs in zip(actual.values(), expected, strict=True):
        assert zoo.least_cosine(ours, theirs) > 0.98


def as_sound(actual, expected):
    """A last bit can change Kokoro's samples and their number; test_kokoro compares them."""
    [ours], [theirs] = map(np.asarray, actual.values()), expected
    assert abs(ours.size / theirs.size - 1) < 0.1
    assert np.isfinite(ours).all()


@dataclasses.dataclass
class Subject:
    #: Gives the model, or the path of a published one.
    make: Callable
    #: Given the first input's name: each case's label, and the inputs that its runs go through.
    cases: Callable
    #: Likewise a label, and inputs of a batch and of ten times that, if the batch may vary.
    growth: Callable | None = None
    check: Callable = closely


def path_of(name):
    path = BUILD / f"{name}.onnx"
    if path.exists():
        return path
    model = (PLAIN | DEPLOYED)[name].make()
    if isinstance(model, Path):
        return model
    BUILD.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_bytes(model.SerializeToString())
    return path.with_suffix(".part").replace(path)


def fit(module, name):
    """A classifier with scikit-learn's defaults, whose scores are an array rather than maps."""
    estimator = getattr(importlib.import_module(f"sklearn.{module}"), name)(random_state=0)
    x, y, _ = zoo.table(2000)
    return zoo.from_sklearn(estimator, x, y, zipmap=False)


def tfidf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts, labels = zoo.texts(1000)[:, 0], np.arange(1000) % 3
    return zoo.from_text_pipeline(TfidfVectorizer(), texts, labels, zipmap=False)


def in_8_bits(make, form):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(make(), source)
        return zoo.quantized(source, target, form, [{"pixels": zoo.pixels(4)}])


def rows(_):
    x = zoo.table(10_000, seed=1)[0]
    # A row that repeats is one whose every branch the processor predicts.
    varied = [{"x": row[None]} for row in x[:1000]]
    return {"1 row": varied[:1], "1 row, varied": varied, "10,000 rows": [{"x": x}]}


def more_rows(_):
    return "100,000 rows", *({"x": zoo.table(count, seed=1)[0]} for count in (10_000, 100_000))


def tokens(_):
    return {f"{length} tokens": [zoo.tokens(length)] for length in (16, 128)}


def more_tokens(_):
    return "10 x 128 tokens", zoo.tokens(128), zoo.tokens(128, 10)


def image(name):
    return {"1 image": [{name: zoo.pixels()}]}


def more_images(name):
    return "10 images", {name: zoo.pixels()}, {name: zoo.pixels(10)}


def texts(_):
    x = zoo.texts(1000, seed=1)
    return {"1 text": [{"x": row[None]} for row in x], "1,000 texts": [{"x": x}]}


def steps(_):
    return {"100 steps": [zoo.series()]}


def word(_):
    return {"1 word": [zoo.phonemes()]}


ESTIMATORS = {
    "linear": ("linear_model", "LogisticRegression"),
    "forest": ("ensemble", "RandomForestClassifier"),
    "boosting": ("ensemble", "GradientBoostingClassifier"),
    "svm": ("svm", "SVC"),
    "mlp": ("neural_network", "MLPClassifier"),
}
#: Float models, as their exporters write them.
PLAIN = {
    **{name: Subject(partial(fit, *at), rows, more_rows) for name, at in ESTIMATORS.items()},
    "minilm": Subject(zoo.minilm_path, tokens, more_tokens),
    "resnet18": Subject(zoo.resnet18, image, more_images),
    **{
        name: Subject(partial(zoo.light, name), image)
        for name in ("resnet50", "squeezenet", "shufflenet")
    },
}
#: Quantised and optimised models, and those for text and speech.
DEPLOYED = {
    "minilm-int8": Subject(partial(zoo.minilm_path, "model_quantized"), tokens, check=in_direction),
    "minilm-4bit": Subject(zoo.minilm_in_4_bits, tokens),
    "minilm-optimized": Subject(zoo.optimized_minilm, tokens),
    **{
        f"{make.__name__}-{form.lower()}": Subject(
            partial(in_8_bits, make, form), image, check=in_direction
        )
        for make in (zoo.mobilenetv2, zoo.resnet18)
        for form in ("QDQ", "QOperator")
    },
    "tfidf": Subject(tfidf, texts),
    "distilgpt2": Subject(zoo.distilgpt2, lambda _: {"1 token": [zoo.next_token()]}),
    "lstm": Subject(zoo.lstm, steps),
    "lstm-unrolled": Subject(partial(zoo.lstm, unrolled=True), steps),
    "kokoro": Subject(zoo.kokoro_path, word, check=as_sound),
    "kokoro-int8": Subject(partial(zoo.kokoro_path, "model_quantized"), word, check=as_sound),
}
