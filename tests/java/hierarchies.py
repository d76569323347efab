"""Wrappers of hierarchies that Java makes hard. They have no library: the suite compiles them."""

import json

from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader


def named(key):
    return {"kind": "named", "key": key}


def holder(kind, item):
    return {"kind": kind, "item": item}


def member(name, *types, result="none", role="method", **more):
    owner = name.partition(".")[0]
    params = [{"name": "self", "type": named(owner)}] * (role in ("method", "base"))
    params += [{"name": f"p{i}", "type": each} for i, each in enumerate(types)]
    function = {"name": name, "role": role, "owner": owner, "params": params, "result": result}
    return {**function, "prototype": name, **more}


def virtual(name, *types, dispatch="virtual", **more):
    twin = member(f"{name}.base", *types, role="base", **more)
    return [member(name, *types, dispatch=dispatch, **more), twin]


def declared(name, kind="class", **more):
    return {"kind": kind, "name": name, "key": name, **more}


def constructor(name):
    return member(name, role="constructor", result=named(name))


PAIR = {"kind": "tuple", "items": ["int32", named("Mode")]}
FILTER = {"kind": "function", "params": ["int8", "uint64", "string"], "result": "bool"}
KINDS = ("type", "overflow", "index", "closed", "memory", "not_found", "odd")

TREE = {
    "name": "tree",
    "types": [
        declared("Mode", "enum", values=[{"name": "on", "value": 1}]),
        declared("Root", abstract=True, subclassable=True),
        declared("Limb", base="Root", abstract=True, subclassable=True),
        declared("Leaf", base="Limb", subclassable=True),
        declared("Seed"),
        *(declared(f"{kind}_fault", "exception", error=kind) for kind in KINDS),
    ],
    "functions": [
        *map(constructor, ("Root", "Limb", "Leaf", "Seed")),
        *virtual("Root.grow", "int32", dispatch="abstract"),
        *virtual("Root.grow", holder("optional", "string"), "float32", dispatch="abstract"),
        *virtual("Root.pair", FILTER, named("Seed"), result=PAIR, dispatch="abstract"),
        *virtual("Root.twin", result=named("Root"), dispatch="abstract"),
        *virtual("Root.next", holder("list", named("Root")), result=named("Root")),
        *virtual("Root.parent", "uint64", "bytes", result=holder("optional", named("Root"))),
        *virtual("Root.sum", {"kind": "array", "dtype": "float32"}, result="uint64"),
        *virtual("Root.__len__", result="uint8"),
        member("Root.__iter__", result=holder("list", "int32")),
        member("Root.__lt__", named("Root"), result="bool"),
        member("Root.__getstate__", result="bytes"),
        member("Root.depth", role="constant", result="int32"),
        *virtual("Limb.bend", result="bool", dispatch="abstract"),
        member("Limb.twin", result=named("Limb")),
        member("Leaf.next", holder("list", named("Root")), result=named("Leaf")),
        member("Leaf.parent", "uint64", "bytes", result=holder("optional", named("Leaf"))),
        member("Leaf.__iter__", result=holder("list", "string")),
        member("Leaf.__lt__", named("Leaf"), result="bool"),
        member("Leaf.depth", role="constant", result="int32"),
    ],
}

VINE = {
    "name": "vine",
    "types": [
        declared("Root", external=True),
        declared("Seed", external=True),
        declared("Vine", base="Root", subclassable=True),
        declared("Bean", base="Seed"),
    ],
    "functions": [
        *map(constructor, ("Vine", "Bean")),
        member("Vine.twin", result=named("Vine")),
        *virtual("Vine.climb", holder("list", named("Root")), result=named("Seed")),
    ],
}


def sources():
    """Each file's text by its path. `wild` is `vine` without the package that it requires."""

    def name(signature, *required):
        module = reader.parse(json.dumps({"format": 1, **signature}))
        return name_packages(module, required=required)

    tree = name(TREE)
    packages = (tree, name(VINE, tree), name({**VINE, "name": "wild"}))
    return {
        path: text
        for each in packages
        for path, text in LANGUAGES["java"].generate(each["java"]).items()
    }
