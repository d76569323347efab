"""Each dtype that ONNX allows for an operator either runs, or is refused by the load."""

import collections
import re

import ferrule
import numpy as np
import onnx
import pytest
import schemas
from conformance import cases
from onnx import helper
from operators import feeds_of, model_of
from test_ml_operators import ROWS

SCHEMAS = schemas.read()
ABOUT_A_DTYPE = re.compile(r"dtype \w+ is not supported|expected a tensor of")


def samples():
    """For each operator, models of one node with their inputs: one for each choice of modes."""
    every = [(onnx.load_from_string(case.model), case.data_sets[0][0]) for case in cases()]
    for op, opset, inputs, options in (row.values for row in ROWS):
        attributes = {key: value for key, value in options.items() if key != "oracle"}
        model = model_of(op, opset, inputs, domain=schemas.ML_DOMAIN, **attributes)
        every.append((model, feeds_of(inputs)))
    found = collections.defaultdict(dict)
    for model, feeds in every:
        node, *others = model.graph.node
        if not others and node.op_type in SCHEMAS:
            modes = [(a.name, a.s, a.i * (a.name == "to")) for a in node.attribute]
            choice = repr((model.opset_import, len(feeds), len(node.output), modes))
            found[node.op_type].setdefault(choice, (model, feeds))
    return found


SAMPLES = samples()


def converted(value, dtype):
    if isinstance(value, list):
        return [converted(item, dtype) for item in value]
    if value is None or dtype.kind == "O":
        return value if value is None else np.full(value.shape, "1", object)
    return np.ones(value.shape, dtype) if value.dtype.kind in "OUT" else value.astype(dtype)


def retyped(model, feeds):
    """The sample with each allowed dtype for each type variable of its inputs."""
    node = model.graph.node[0]
    domain = node.domain or schemas.DEFAULT_DOMAIN
    opset = next(i.version for i in model.opset_import if (i.domain or "ai.onnx") == domain)
    versions = SCHEMAS[node.op_type]
    schema = ([s for s in versions if s.version <= opset] or versions)[-1]
    names = collections.defaultdict(set)
    for position, name in enumerate(node.input):
        if name in feeds:
            names[schema.inputs[min(position, len(schema.inputs) - 1)].variable].add(name)
    for variable, chosen in names.items():
        for name in set(schema.variables[variable]) & set(schemas.DTYPES):
            number, copy = schemas.DTYPES[name], onnx.ModelProto()
            copy.CopyFrom(model)
            for port in copy.graph.output:
                port.ClearField("type")
            for kind in (port.type for port in copy.graph.input if port.name in chosen):
                while not kind.HasField("tensor_type"):
                    kind = getattr(kind, kind.WhichOneof("value")).elem_type
                kind.tensor_type.elem_type = number
            dtype = helper.tensor_dtype_to_np_dtype(number)
            changed = {key: converted(feeds[key], dtype) for key in chosen}
            yield f"{variable}={name}", copy, feeds | changed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("op", SAMPLES)
def test_a_model_that_loads_has_no_dtype_refused_by_its_run(op):
    late = {}
    for sample in SAMPLES[op].values():
        for label, model, feeds in retyped(*sample):
            try:
                loaded = ferrule.load_bytes(model.SerializeToString(), threads=1)
            except ferrule.Error:
                continue
            try:
                loaded.run(feeds)
            except (ferrule.Error, TypeError, ValueError, IndexError, MemoryError) as error:
                # Converted values may be out of range, and that is rightly found by the run.
                if ABOUT_A_DTYPE.search(str(error)):
                    late[label] = str(error)
    assert not late, "\n".join(f"{label}: {error}" for label, error in late.items())
