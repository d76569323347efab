"""The names of derived classes' members, and which members are protocols."""

import json
from dataclasses import replace

import pytest
from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader
from ferrule_generator.wrapping.naming import name_module

SELF_ROLES = ("method", "getter", "setter")
TYPES = [
    {"kind": "class", "name": "Leaf", "key": "Leaf", "base": "Limb"},
    {"kind": "class", "name": "Limb", "key": "Limb", "base": "Root"},
    {"kind": "class", "name": "Root", "key": "Root"},
]


def named(key):
    return {"kind": "named", "key": key}


def member(name, *types, result="none", role="method"):
    owner = name.partition(".")[0]
    params = [{"name": "self", "type": named(owner)}] * (role in SELF_ROLES)
    params += [{"name": f"p{i}", "type": each} for i, each in enumerate(types)]
    return {"name": name, "role": role, "owner": owner, "params": params, "result": result}


def packages(*functions, name="tree", types=TYPES, required=()):
    text = json.dumps({"format": 1, "name": name, "types": types, "functions": functions})
    return name_packages(reader.parse(text), required=required)


def identifiers(package):
    return [each.identifier for each in package.module.functions]


def test_bases_come_first():
    assert [each.name for each in packages()["java"].module.types] == ["Root", "Limb", "Leaf"]


@pytest.mark.parametrize(
    ("inherited", "own", "overrides"),
    [
        (member("Root.grow", "int32"), member("Leaf.grow", "int32"), True),
        (
            member("Root.grow", result=named("Root")),
            member("Leaf.grow", result=named("Leaf")),
            True,
        ),
        (member("Root.grow", role="static"), member("Leaf.grow", role="static"), True),
        (member("Root.grow", "int32"), member("Leaf.grow", "string"), False),
        (member("Root.grow", named("Root")), member("Leaf.grow", named("Leaf")), False),
    ],
)
def test_an_override_or_overload_has_the_inherited_name(inherited, own, overrides):
    for package in packages(own, inherited).values():
        leaf, root = package.module.functions
        assert leaf.identifier == root.identifier
        assert package.hierarchy.overridden(leaf) == (root if overrides else None)
        assert package.hierarchy.with_inherited([leaf]) == ((leaf,) if overrides else (leaf, root))


@pytest.mark.parametrize(
    ("inherited", "own"),
    [
        (member("Root.grow", result="int32"), member("Leaf.grow", result="string")),
        (member("Root.grow", result=named("Leaf")), member("Leaf.grow", result=named("Root"))),
        (member("Root.grow", "int32"), member("Leaf.grow", "int64")),
        (member("Root.grow"), member("Leaf.grow", role="static")),
        (member("Root.grow", result="bool"), member("Leaf.grow", result="bool", role="getter")),
        (member("Root.grow_up"), member("Leaf.growUp")),
        (member("Root.__len__", result="int64"), member("Leaf.len", result="int64")),
    ],
)
def test_no_other_member_hides_an_inherited_one(inherited, own):
    for package in packages(own, inherited).values():
        leaf, root = package.module.functions
        assert leaf.identifier == f"{root.identifier}_"
        assert package.hierarchy.overridden(leaf) is None


def test_a_property_that_changes_its_type_is_renamed_whole():
    def accessors(owner, type_):
        getter = member(f"{owner}.age", result=type_, role="getter")
        return getter, member(f"{owner}.age", type_, role="setter")

    named_ = packages(*accessors("Root", "int32"), *accessors("Leaf", "string"))
    assert identifiers(named_["python"]) == ["age", "age", "age_", "age_"]
    assert identifiers(named_["java"]) == ["age", "setAge", "age_", "setAge_"]


def test_an_override_follows_a_name_that_was_changed():
    roles = {"Root": "int32", "Limb": "string", "Leaf": "string"}
    named_ = packages(*(member(f"{owner}.grow", result=each) for owner, each in roles.items()))
    assert identifiers(named_["java"]) == ["grow", "grow_", "grow_"]
    own_type = packages(member("Root.root"), member("Leaf.root"))
    assert identifiers(own_type["csharp"]) == ["Root_", "Root_"]


def test_names_are_inherited_from_a_required_module():
    first = packages(member("Root.grow"), member("Root.age", result="int32"))
    types = [
        {"kind": "class", "name": "Root", "key": "Root", "external": True},
        {"kind": "class", "name": "Bud", "key": "Bud", "base": "Root"},
    ]
    own = (member("Bud.grow"), member("Bud.age", result="string"))
    second = packages(*own, name="graft", types=types, required=[first])["java"]
    assert identifiers(second) == ["grow", "age_"]
    assert second.home("Root").namespace == "tree"
    assert identifiers(packages(*own, name="graft", types=types)["java"]) == ["grow", "age"]


@pytest.mark.parametrize(
    ("function", "is_protocol"),
    [
        (member("Root.__len__", result="uint32"), True),
        (member("Root.__len__", result="string"), False),
        (member("Root.__len__", "int32", result="int32"), False),
        (member("Root.__len__", result="int32", role="static"), False),
        (member("Root.__eq__", named("Root"), result="bool"), True),
        (member("Root.__eq__", "int32", result="bool"), False),
        (member("Root.__iter__", result={"kind": "list", "item": "bool"}), True),
        (member("Root.__iter__", result="int32"), False),
    ],
)
def test_a_protocol_needs_its_shape(function, is_protocol):
    (found,) = packages(function)["java"].module.functions
    assert found.protocol == (found.short_name if is_protocol else "")


@pytest.mark.parametrize(("name", "java"), [("for_each", "forEach"), ("spliterator",) * 2])
def test_javas_iterable_gives_way_to_its_other_members(name, java):
    def names(iterable, other):
        items = member(f"{iterable}.__iter__", result={"kind": "list", "item": "bool"})
        first, second = packages(items, member(f"{other}.{name}"))["java"].module.functions
        return first.protocol_identifier, second.identifier

    assert names("Root", "Root") == names("Leaf", "Root") == ("", java)
    assert names("Root", "Leaf") == ("iterator", f"{java}_")


def test_a_protocol_gives_way_to_the_authors_names():
    rules = replace(LANGUAGES["java"].convention, protocols={"__len__": "size"})

    def names(*declared):
        module = packages(*(member(each, result="int64") for each in declared))["java"].module
        functions = name_module(module, rules, "Tree").functions
        return [(each.identifier, each.protocol_identifier) for each in functions]

    assert names("Root.__len__", "Leaf.__len__") == [("len", "size")] * 2
    assert names("Root.__len__", "Root.len") == [("len_", "size"), ("len", "")]
    assert names("Leaf.__len__", "Root.size") == [("len", ""), ("size", "")]
    assert names("Root.__len__", "Leaf.size") == [("len", "size"), ("size_", "")]
