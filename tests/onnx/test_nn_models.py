"""Whole networks agree with onnxruntime."""

import onnx
import pytest
import zoo
from graphs import agree_on, operators_run


def with_logits(model):
    """Also returns what the last Softmax reads, which shows errors that probabilities hide."""
    (softmax,) = [node for node in model.graph.node if node.op_type == "Softmax"]
    model.graph.output.append(onnx.ValueInfoProto(name=softmax.input[0]))
    return model


@pytest.mark.parametrize(
    "name",
    [
        "squeezenet",
        "shufflenet",
        pytest.param("resnet50", marks=pytest.mark.full),
        pytest.param("inception_v1", marks=pytest.mark.full),
    ],
)
def test_light_model(name):
    model = with_logits(zoo.light(name))
    agree_on(model, zoo.image(model), rtol=1e-3, atol=1e-4)


@pytest.mark.full
def test_resnet18_from_torch():
    model = zoo.resnet18()
    loaded = agree_on(model, zoo.image(model), zoo.image(model, batch=3), atol=1e-4)
    assert not {"Relu", "Add"} & set(operators_run(loaded, zoo.image(model)))


@pytest.mark.full
def test_minilm():
    batches = zoo.tokens(16), zoo.tokens(128), zoo.tokens(37, batch=3)
    loaded = agree_on(onnx.load(zoo.minilm_path()), *batches)
    operators = operators_run(loaded, batches[0])
    assert operators.count("FusedAttention") == 6
    assert operators.count("FusedLayerNormalization") == 13
    assert "Erf" not in operators
