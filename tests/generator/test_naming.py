"""Identifiers, package names and overload sets."""

import json
import keyword
import re
from pathlib import Path

import pytest
from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader
from ferrule_generator.support.errors import UserError
from hypothesis import given, settings
from hypothesis import strategies as st


def packages(options=None, **keys):
    module = reader.parse(json.dumps({"format": 1, "name": "imaging", **keys}))
    return name_packages(module, options)


def function(name, *types, result="none", defaults=0):
    params = [{"name": f"p{i}", "type": each} for i, each in enumerate(types)]
    for param in params[len(params) - defaults :]:
        param["default"] = 0
    return {"name": name, "params": params, "result": result}


def array(dtype="float32", rank=None, **keys):
    return {"kind": "array", "dtype": dtype, "shape": rank and [None] * rank, **keys}


def model(names):
    fields = [{"name": name, "type": array()} for name in names]
    run = {"name": "run", "params": fields, "result": {"kind": "results", "fields": fields}}
    return packages(metadata={"kind": "model"}, functions=[run])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("byte_count", ["byte_count", "byteCount", "ByteCount"]),
        ("byteCount", ["byte_count", "byteCount", "ByteCount"]),
        ("HTTPStatus", ["http_status", "httpStatus", "HttpStatus"]),
        ("conv2d", ["conv2d", "conv2d", "Conv2d"]),
        ("größe", ["größe", "größe", "Größe"]),
        ("class", ["class_", "class_", "Class"]),
        ("lambda", ["lambda_", "lambda", "Lambda"]),
        ("to_string", ["to_string", "toString_", "ToString_"]),
    ],
)
def test_a_function_follows_each_convention(name, expected):
    named = packages(functions=[function(name)]).values()
    assert [each.module.functions[0].identifier for each in named] == expected


def test_default_package_names():
    named = [(each.namespace, each.distribution, each.class_name) for each in packages().values()]
    assert named == [
        ("imaging", "imaging", "ImagingModule"),
        ("imaging", "imaging:imaging", "ImagingModule"),
        ("Imaging", "Imaging", "ImagingModule"),
    ]


def test_options_override_package_names():
    options = {"--name": "pix", "--java-package": "com.acme.pix", "--nuget-id": "Acme.Pix"}
    named = [(each.namespace, each.distribution) for each in packages(options).values()]
    assert named == [("pix", "pix"), ("com.acme.pix", "com.acme.pix:pix"), ("Pix", "Acme.Pix")]


@pytest.mark.parametrize(
    ("file", "package"), [("wine-v1.2", "wine_v1_2"), ("3d", "model_3d"), ("My Net", "my_net")]
)
def test_a_models_file_name_becomes_a_package_name(file, package):
    named = packages(name=file, metadata={"kind": "model"}, functions=[function("run")])
    assert named["python"].namespace == package


def test_a_model_without_run_is_refused():
    with pytest.raises(UserError, match="has no function 'run'"):
        packages(metadata={"kind": "model"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"--name": "模型"}, "--name"),
        ({"--name": "ferrule"}, "is taken"),
        ({"--python-package": "../up"}, "--python-package"),
        ({"--java-package": "com.int.x"}, "keyword 'int'"),
        ({"--maven-group": "a/b"}, "--maven-group"),
        ({"--nuget-id": "Ferrule"}, "is taken"),
        ({"--class-name": "two words"}, "--class-name"),
    ],
)
def test_a_bad_package_name_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        packages(options)


@pytest.mark.parametrize(
    "keys",
    [
        {"functions": [function("foo_bar"), function("fooBar")]},
        {
            "functions": [
                {
                    "name": "f",
                    "params": [{"name": n, "type": "bool"} for n in ("foo_bar", "fooBar")],
                }
            ]
        },
        {"types": [{"kind": "class", "name": "foo_bar"}, {"kind": "class", "name": "fooBar"}]},
        {
            "types": [
                {
                    "kind": "enum",
                    "name": "E",
                    "values": [{"name": "foo_bar", "value": 0}, {"name": "fooBar", "value": 1}],
                }
            ]
        },
    ],
)
def test_a_collision_is_refused_naming_both(keys):
    with pytest.raises(UserError, match=r"'foo_bar' and 'fooBar'|'fooBar' and 'foo_bar'"):
        packages(**keys)


def test_an_escaped_member_differs_from_its_escaped_type():
    record = {"kind": "record", "name": "equals", "fields": [{"name": "equals", "type": "bool"}]}
    (named,) = packages(types=[record])["csharp"].module.types
    assert (named.identifier, named.fields[0].identifier) == ("Equals_", "Equals__")


def test_a_java_method_may_have_its_constructors_name():
    """Only a name with no case can be the same for a class and a method."""
    head = {"owner": "k", "result": {"kind": "named", "key": "k"}}
    members = [
        {**head, "name": "模", "role": "constructor"},
        {**head, "name": "模.模", "role": "static"},
    ]
    named = packages(types=[{"kind": "class", "name": "模", "key": "k"}], functions=members)
    source = LANGUAGES["java"].generate(named["java"])["imaging/模.java"]
    assert r"public \u6a21()" in source
    assert r"public static \u6a21 \u6a21()" in source


def test_odd_model_names_are_kept_apart():
    named = model(["input.1", "input_1", "123", "class", "x", "X", ""])
    names = {
        key: [p.identifier for p in each.module.functions[0].params] for key, each in named.items()
    }
    assert names == {
        "python": ["input_1_2", "input_1", "input_123", "class_", "x", "X", "input"],
        "java": ["input1", "input1_2", "input123", "class_", "x", "x_2", "input"],
        "csharp": ["input1", "input1_2", "input123", "@class", "x", "x_2", "input"],
    }


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.text(max_size=6) | st.text("aA_1.", max_size=3), max_size=6))
def test_any_model_names_give_distinct_identifiers(names):
    for language, package in model(names).items():
        run = package.module.functions[0]
        for entries in (run.params, run.result.fields):
            identifiers = [each.identifier.lstrip("@") for each in entries]
            assert len(set(identifiers)) == len(names)
            assert all(each.isidentifier() and each[0] != "_" for each in identifiers)
            assert language != "python" or not any(map(keyword.iskeyword, identifiers))


@pytest.mark.parametrize(
    "overloads",
    [
        [function("f", "int32"), function("f", "int32", "int32")],
        [function("f", "int64"), function("f", "float64"), function("f", "string")],
        [
            function("f", array("float32")),
            function("f", array("float64")),
            function("f", array(None)),
        ],
        [function("f", array(rank=1)), function("f", array(rank=2))],
    ],
)
def test_overloads_that_every_language_can_choose_among(overloads):
    assert len(packages(functions=overloads)["java"].module.functions) == len(overloads)


@pytest.mark.parametrize(
    "overloads",
    [
        [function("f", "int32"), function("f", "int64")],
        [function("f", "float32"), function("f", "float64")],
        [function("f", "int32"), function("f", "int32", "int32", defaults=1)],
        [function("f", "string"), function("f", {"kind": "optional", "item": "string"})],
        [function("f", {"kind": "list", "item": each}) for each in ("int32", "string")],
        [function("f", array(rank=1)), function("f", array())],
        [function("f", array(rank=1), result="int32"), function("f", array(rank=2), result="bool")],
    ],
)
def test_an_ambiguous_set_is_refused(overloads):
    with pytest.raises(UserError, match=r"overloads f\(.* and f\(.* are ambiguous"):
        packages(functions=overloads)


@pytest.mark.parametrize(
    ("language", "instances", "arrays"),
    [
        ("python", r"ferrule\.Instance\.", r"ferrule\.NDArray\."),
        ("java", r"dev\.ferrule\.Instance#", r"dev\.ferrule\.(?:NDArray|T[A-Z]\w+)#"),
        ("csharp", r"Ferrule\.(?:Instance|NativeObject)\.", r"Ferrule\.NDArray(?:<T>)?\."),
    ],
)
def test_no_member_hides_one_of_its_base_class(language, instances, arrays):
    listing = (Path(__file__).parents[1] / f"compatibility/baselines/{language}.txt").read_text()
    for pattern, keys in ((instances, {}), (arrays, {"kind": "array_class", "array": array()})):
        found = re.findall(rf"^{pattern}(?:[gs]et_)?([A-Za-z]\w*)", listing, re.MULTILINE)
        names = {name for name in found if not name.startswith("op_")}
        assert len(names) >= 3
        for name in names:
            owner = {"kind": "class", "name": "Thing", "key": "Thing", **keys}
            member = {**function(f"Thing.{name}"), "owner": "Thing", "role": "static"}
            (named,) = packages(types=[owner], functions=[member])[language].module.functions
            assert named.identifier != name


def test_overloads_that_would_be_one_csharp_method_are_refused():
    types = [{"kind": "class", "name": each, "key": each, "external": True} for each in "AB"]
    functions = [function("take", {"kind": "named", "key": each}) for each in "AB"]
    package = packages(types=types, functions=functions)["csharp"]
    with pytest.raises(UserError, match="the same method in C#"):
        LANGUAGES["csharp"].generate(package)
