"""Modules that exist only as signatures, to generate wrappers from."""

import json


def renumbered(fixture):
    """The fixture's enums as an earlier build had them: other numbers, `gone`, and no `zero`."""
    signature = json.loads(fixture)
    wanted = {"echo_border", "echo_report", "echo_any", "visit_peak", "mode_bits", "mode_of"}
    signature["functions"] = [each for each in signature["functions"] if each["name"] in wanted]
    kept = {"Border", "Peak", "Report", "Mode"}
    signature["types"] = [each for each in signature["types"] if each["name"] in kept]
    for enum, numbers in (
        ("Border", {"wrap": 0, "gone": 1, "mirror": -5}),
        ("Mode", {"read_write": 7, "execute": 1, "write": 2, "read": 4, "gone": 8}),
    ):
        entry = next(each for each in signature["types"] if each["name"] == enum)
        entry["values"] = [{"name": name, "value": value} for name, value in numbers.items()]
    return signature


def large():
    """2,000 functions and an enum of 4,000 values."""
    code = {"kind": "named", "key": "large.Code"}
    values = [{"name": f"code_{i}", "value": 3 * i} for i in range(4000)]
    return {
        "format": 1,
        "name": "large",
        "types": [{"kind": "enum", "name": "Code", "values": values}],
        "functions": [
            {"name": f"echo_{i}", "params": [{"name": "code", "type": code}], "result": code}
            for i in range(2000)
        ],
    }


def hiding():
    """Types named as the members, inherited or generated, that could hide them."""

    def named(name):
        return {"kind": "named", "key": f"hiding.{name}"}

    enums = ["Shape", "Size", "IsClosed", "GetType", "Rank", "Twice2"]
    classes = ["Retain", "Codecs", "Argument", "Library", "Reference", "Once2", "Items"]
    classes += ["Task", "Stream", "Span", "Elements", "Option", "OptionValues", "CancellationToken"]
    records = ["Dispose", "Fields", "NativeEnum", "Func", "ValueTuple", "Equals", "ToString"]
    field = {"name": "data", "type": {"kind": "array"}}
    types = [
        *({"kind": "enum", "name": each, "values": [{"name": "a", "value": 0}]} for each in enums),
        *({"kind": "class", "name": each} for each in classes),
        *({"kind": "record", "name": each, "fields": [field]} for each in records),
        {"kind": "array_class", "name": "Grid", "array": {"kind": "array", "dtype": "uint8"}},
    ]
    defaults = [{"name": each.lower(), "type": named(each), "default": "a"} for each in enums]
    method = {"name": "Grid.draw", "role": "method", "owner": "hiding.Grid"}
    lone = {"kind": "tuple", "items": [{"kind": "tuple", "items": []}]}
    long = {"kind": "tuple", "items": [{"kind": "optional", "item": lone}] * 9}
    callback = {"kind": "function", "params": [named("Func"), named("Size")], "result": long}
    choice = {"kind": "variant", "items": [named("Task"), "int8", "int8", "any", lone]}
    stream = {"kind": "stream", "item": choice}
    waits = [{"name": "cancellation_token", "type": {"kind": "list", "item": "int8"}}]
    options = [
        {"name": "fields", "type": named("Fields")},
        {"name": "size", "type": named("Size"), "default": "a"},
        {"name": "time_span", "type": "duration", "default": 1e30},
        *(
            {"name": f"{form}_{number}", "type": type_, "default": 1}
            for number in ("int8", "uint8", "int16", "uint16", "uint32", "uint64", "float32")
            for form, type_ in [("a", number), ("b", {"kind": "optional", "item": number})]
        ),
    ]
    types.append({"kind": "options", "name": "Flags", "fields": options})
    functions = [
        method | {"params": [{"name": "self", "type": named("Grid")}, *defaults]},
        {"name": "draw", "params": defaults},
        {"name": "wait", "params": waits, "result": stream, "stoppable": True, "async": True},
        {"name": "visit", "params": [{"name": "function", "type": callback}]},
        *(
            {"name": name, "params": [{"name": "x", "type": type_}]}
            for name in ("once", "twice")
            for type_ in ("int64", "string")
        ),
    ]
    return {"format": 1, "name": "hiding", "types": types, "functions": functions}


def lineage():
    """Each way in which a derived class may declare a member again, and protocols' rarer shapes."""

    def named(name):
        return {"kind": "named", "key": f"lineage.{name}"}

    def cls(name, base=None, **keys):
        return {
            "kind": "class",
            "name": name,
            **({"base": f"lineage.{base}"} if base else {}),
            **keys,
        }

    def method(name, result, *params, dispatch=None):
        owner = name.partition(".")[0]
        params = [
            each if isinstance(each, dict) and "name" in each else {"name": "x", "type": each}
            for each in params
        ]
        entry = {"name": name, "role": "method", "owner": f"lineage.{owner}", "result": result}
        entry["params"] = [{"name": "self", "type": named(owner)}, *params]
        twin = entry | {"name": f"{name}.base", "role": "base"}
        return [entry | {"dispatch": dispatch}, twin] if dispatch else [entry]

    numbers = {"kind": "list", "item": "int32"}
    defaults = [
        {"name": "pair", "type": {"kind": "tuple", "items": ["int8"] * 2}, "default": [1, 2]},
        {"name": "target", "type": {"kind": "optional", "item": numbers}, "default": [1]},
    ]
    types = [
        cls("Root", abstract=True, subclassable=True),
        cls("Middle", "Root", abstract=True, subclassable=True),
        cls("Leaf", "Middle", subclassable=True),
        cls("Twig", "Leaf"),
        cls("Bag"),
        {"kind": "exception", "name": "Exception", "error": "lookup"},
        {"kind": "exception", "name": "Missing", "error": "not_found"},
    ]
    members = [
        *(method(f"Root.{name}", named("Root"), dispatch="abstract") for name in "abcd"),
        method("Root.e", "none", *defaults, dispatch="abstract"),
        method("Root.f", named("Root"), dispatch="virtual"),
        method("Root.g", named("Root")),
        [
            each | {"stoppable": True, "async": True}
            for each in method("Root.h", {"kind": "stream", "item": "int8"}, dispatch="abstract")
        ],
        method("Root.__len__", "uint64", dispatch="abstract"),
        method("Middle.a", named("Middle"), dispatch="abstract"),
        method("Middle.b", named("Root"), dispatch="virtual"),
        method("Middle.c", named("Middle")),
        method("Middle.g", named("Root"), dispatch="virtual"),
        *(method(f"Leaf.{name}", named("Leaf")) for name in "abdfg"),
        method("Twig.a", named("Twig")),
        method("Twig.__len__", "uint64"),
        *(method(f"Bag.{name}", "int32") for name in ("count", "get_enumerator", "compare_to")),
        method("Bag.__len__", "int64"),
        method("Bag.__iter__", numbers),
        method("Bag.__lt__", "bool", named("Bag")),
        method("Bag.__getitem__", "int32", "string"),
        method("Bag.__getitem__", "int32", "int64"),
        method("Bag.__setitem__", "none", "bool", {"name": "value", "type": "string"}),
        *(method(f"Bag.__{name}__", named("Bag"), named("Bag")) for name in ("sub", "rsub")),
        method("Bag.__rmul__", named("Bag"), "float64"),
        method("Bag.__call__", "none", *defaults),
    ]
    functions = [function for each in members for function in each]
    return {"format": 1, "name": "lineage", "types": types, "functions": functions}


def growing(grown):
    """A module before and after each way of growing. Its overloads differ in their results."""

    def param(name, type_, *default):
        return {"name": name, "type": type_} | ({"default": default[0]} if default else {})

    def function(name, result, *params, more=(), **keys):
        entry = {"name": name, "result": result, "params": [*params, *(more if grown else ())]}
        return entry | {key: value for key, value in keys.items() if grown or key != "stoppable"}

    def optional(item):
        return {"kind": "optional", "item": item}

    def view(dtype):
        return {"kind": "array", "dtype": dtype, "shape": [None], "view": True}

    box = {"kind": "named", "key": "growing.Box"}
    config = {"kind": "named", "key": "growing.Config"}
    numbers = {"kind": "list", "item": "float64"}
    tag, b, c = param("tag", "int8"), param("b", "int32", 2), param("c", "string", "c")
    pair = param("pair", {"kind": "tuple", "items": ["int8"] * 2}, [1, 2])
    target = param("target", optional(numbers), [1])
    member, awaited = {"owner": "growing.Box"}, {"async": True}
    fields = [*([param("first", "int32", 7)] if grown else []), param("steps", "int32", 3)]
    types = [
        {"kind": "class", "name": "Box"},
        {"kind": "options", "name": "Config", "fields": fields},
    ]
    functions = [
        function("plain", "int8", tag, b, more=[c, param("d", "bool", True)]),
        function("hidden", "int8", tag, b, c, pair, more=[target, param("e", "int8", 0)]),
        function("stopped", "int8", tag, b, stoppable=True),
        function("awaited", "int8", tag, b, more=[c], stoppable=True, **awaited),
        function("spanned", "int8", tag, param("x", view("float32")), b, more=[target, c]),
        function("listed", "int8", tag, param("x", numbers), more=[param("y", numbers, [])]),
        function("configured", config, param("config", config)),
        function("Box", box, more=[b], role="constructor", stoppable=True, **member),
        function("Box.put", "none", param("self", box), b, more=[c], role="method", **member),
        function("either", "int16", tag, param("x", view("float64"))),
        function("either", "int32", tag, param("x", numbers)),
        function("raw", "int16", tag, param("x", view("uint8"))),
        function("raw", "int32", tag, param("x", "bytes")),
        function("absent", "int16", tag, param("x", "string"), b),
        function("absent", "int32", tag, param("x", optional(numbers))),
    ]
    return {"format": 1, "name": "growing", "types": types, "functions": functions}
