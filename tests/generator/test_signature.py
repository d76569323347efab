"""Saved signatures, as shells and editors leave them."""

import copy
import json
from pathlib import Path

import pytest
from ferrule_generator.project import compatibility
from ferrule_generator.signature import reader
from ferrule_generator.support.errors import UserError
from hypothesis import given, settings
from hypothesis import strategies as st

TEXT = (Path(__file__).parent / "sample.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["saved.json", "saved"])
def test_any_shells_encoding_reads_the_same(ferrule, sample, encoding, name):
    Path(name).write_text(TEXT, encoding=encoding, newline="\r\n")
    assert ferrule("diff", name, sample).out == "No breaking changes.\n"


def nested(depth):
    return '{"kind": "list", "item": ' * depth + '"bool"' + "}" * depth


def returning(type_):
    return '{"format": 1, "name": "m", "functions": [{"name": "f", "result": ' + type_ + "}]}"


def defaulting(type_, default):
    function = {"name": "f", "params": [{"name": "x", "type": type_, "default": default}]}
    return json.dumps({"format": 1, "name": "m", "functions": [function]})


def declaring(*types):
    return json.dumps({"format": 1, "name": "m", "types": [{"kind": "class", **t} for t in types]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (declaring({"name": "A", "base": "m.B"}), "'A' in the signature cannot have the base"),
        (declaring({"name": "A", "base": "m.B"}, {"name": "B", "kind": "exception"}), "the base"),
        (declaring({"name": "A", "base": "m.B"}, {"name": "B", "base": "m.A"}), "form a circle"),
        (TEXT.replace("Filter.label.base", "Filter.other.base"), "but no twin"),
        (TEXT.replace('"unique"', '"stolen"'), "is the unknown pass 'stolen'"),
        ("", "not valid JSON"),
        (TEXT[:200], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "must be an object"),
        ('{"name": "m"}', "has no 'format'"),
        ('{"format": 2, "name": "m"}', "has format 2, and this Ferrule reads formats 1 to 1"),
        ('{"format": 1, "name": "a", "name": "b"}', "'name' is repeated"),
        ('{"format": 1, "name": "\\ud800"}', "signature.name is not valid Unicode"),
        (returning('"int"'), "signature.functions[0].result is the unknown type 'int'"),
        (returning('{"kind": "named", "key": "m.T"}'), "'m.T' without declaring it"),
        (defaulting("float32", True), "the default of 'x' in 'f' does not fit its type"),
        (defaulting({"kind": "variant", "items": ["bool"]}, [1, True]), "does not fit its type"),
        (returning(nested(100)), "nested more than 64 deep"),
        (" " * (reader.MAX_SIZE + 1), "larger than the limit"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_signature_is_refused_with_its_cause(ferrule, text, message):
    Path("bad.json").write_text(text)
    err = ferrule("inspect", "bad.json", status=1).err
    assert "bad.json" in err
    assert message in err


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.data(), st.sampled_from([None, True, -1, 1.5, "", "any", "sample.Peak", [], [[]], {}]))
def test_one_wrong_value_anywhere_is_read_or_refused(data, wrong):
    damaged = json.loads(TEXT)
    spots = list(places(damaged))
    parent, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    parent[key] = copy.deepcopy(wrong)
    try:
        module = reader.parse(json.dumps(damaged))
    except UserError as error:
        assert "signature" in str(error) or "no class" in str(error)
    else:
        assert compatibility.compare(module, module) == []
        assert all(each.text for each in compatibility.compare(reader.parse(TEXT), module))
