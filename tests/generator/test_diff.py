"""`ferrule diff`."""

import json
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "sample.json"
DELETE = object()
APPEND = object()
SCALE, MATMUL, ADD, NORM, PEAKS, PUSH = (("functions", i) for i in (0, 1, 2, 3, 6, 10))
BORDER, PEAK, TRACKER, IMAGE = (("types", i) for i in range(4))
BLUR, FILTER, CHAIN, BAD_HEADER = (("types", i) for i in range(4, 8))
SETTINGS = ("types", 10)
INT = {"name": "extra", "type": "int32"}
NAMES = [each["name"] for each in json.loads(SAMPLE.read_text(encoding="utf-8"))["functions"]]


def at(name, *keys):
    return ("functions", NAMES.index(name), *keys)


def named(name, **keys):
    return {"kind": "named", "key": f"sample.{name}", **keys}


def method(name, **keys):
    owner = named(name.partition(".")[0])
    params = [{"name": "self", "type": owner}]
    return {"name": name, "role": "method", "owner": owner["key"], "params": params, **keys}


def changed(*edit):
    """The sample, with the value at a path of keys replaced."""
    *path, key, value = edit
    root = parent = json.loads(SAMPLE.read_text(encoding="utf-8"))
    for step in path:
        parent = parent[step]
    if value is DELETE:
        del parent[key]
    elif key is APPEND:
        parent.append(value)
    else:
        parent[key] = value
    return root


def save(signature, name="new.json"):
    Path(name).write_text(json.dumps(signature))
    return name


BREAKING = {
    "the module sample was renamed to other": ("name", "other"),
    "the function add(a: int64, b: int64) -> int64 was removed": (*ADD, DELETE),
    "the function norm(x: contiguous float32[?]) -> float64 was removed": (*NORM, DELETE),
    "the setter Tracker.threshold(value: float64) was removed": ("functions", 13, DELETE),
    "scale: the parameter 'factor' was renamed to 'gain'": (*SCALE, "params", 1, "name", "gain"),
    "scale: the parameter 'factor' was removed": (*SCALE, "params", 1, DELETE),
    "add: the parameter 'extra' was added (breaks source": (*ADD, "params", APPEND, INT),
    "Settings: the option 'timeout' was removed": (*SETTINGS, "fields", 2, DELETE),
    "the option 'timeout' has the default 2.0 s, not 1.5 s": (
        *SETTINGS,
        "fields",
        2,
        "default",
        2.0,
    ),
    "Border changed from enum to flags": (*BORDER, "flags", True),
    "restore lost its async form": at("restore", "async", False),
    "restore can no longer be stopped": at("restore", "stoppable", False),
    "'film' is no longer a path": at("restore", "params", 0, "path", False),
    "to Watcher(step: int32": at("restore", "params", 1, "type", "name", "Watcher"),
    "to variant<int64, string, bool>": at("restore", "result", "items", APPEND, "bool"),
    "from set<int32> to list<int32>": at("spectra", "params", 1, "type", "unique", False),
    "add: the order of the parameters changed": (
        *(*ADD, "params"),
        [{"name": name, "type": "int64"} for name in "ba"],
    ),
    "add: the parameter 'a' changed from int64 to int32": (*ADD, "params", 0, "type", "int32"),
    "add: the result changed from int64 to float64": (*ADD, "result", "float64"),
    "'factor' lost its default": (*SCALE, "params", 1, "default", DELETE),
    "'factor' has the default 3.0, not 2.0": (*SCALE, "params", 1, "default", 3.0),
    "to writable float32[?, 3]": (*SCALE, "params", 0, "type", "shape", [None, 3]),
    "to writable contiguous float32": (*SCALE, "params", 0, "type", "contiguous", True),
    "to writable float32[?] (": (*PEAKS, "params", 0, "type", "writable", True),
    "more axes must now have the extent 'k'": (*MATMUL, "params", 1, "type", "shape", ["k", "k"]),
    "Peak: the field 'extra' was added": (*PEAK, "fields", APPEND, INT),
    "Peak: the field 'height' was renamed to 'h'": (*PEAK, "fields", 1, "name", "h"),
    "the value Border.zero was removed": (*BORDER, "values", 0, DELETE),
    "the value Border.zero changed from 0 to 1": (*BORDER, "values", 0, "value", 1),
    "Image: the array changed from uint8[?, ?, 3] to uint8[?, ?, ?]": (
        *(*IMAGE, "array", "shape"),
        [None] * 3,
    ),
    "are ambiguous": ("functions", APPEND, {"name": "add", "params": [INT, {**INT, "name": "b"}]}),
    "'add' and 'Add'": ("functions", APPEND, {"name": "Add"}),
    "Blur no longer derives from sample.Filter": (*BLUR, "base", DELETE),
    "Blur no longer derives from sample.Filter (breaks source": (*BLUR, "base", "sample.Chain"),
    "Chain is now abstract": (*CHAIN, "abstract", True),
    "Filter is no longer open to subclasses (breaks subclasses": (*FILTER, "subclassable", False),
    "a subclass of Filter must now override Filter.label()": at(
        "Filter.label", "dispatch", "abstract"
    ),
    "Filter.label can no longer be overridden": at("Filter.label", "dispatch", DELETE),
    "'filter' is now taken, not shared": at("Chain.share", "params", 1, "type", "pass", "unique"),
    "'other' is now shared, not only lent": at(
        "Chain.__eq__", "params", 1, "type", "pass", "shared"
    ),
    "'filter' is now kept": at("Chain.share", "params", 1, "kept", True),
    "'self' is no longer const": at("Chain.__len__", "params", 0, "type", "mutable", True),
    "the result is now borrowed, not the caller's own": at("Chain.__add__", "lifetime", "borrowed"),
    "the result is now the caller's own, not borrowed": at("Chain.first", "lifetime", DELETE),
    "the result is now const": at("Chain.first", "result", "mutable", False),
    "from Filter to Blur (breaks binaries": at("Chain.first", "result", "key", "sample.Blur"),
    "from Filter to Blur (breaks source": at(
        "Chain.share", "params", 1, "type", "key", "sample.Blur"
    ),
    "to optional<Tracker> (breaks binaries": at(
        "Chain", "params", 0, "type", {"kind": "optional", "item": named("Tracker")}
    ),
    "to optional<Chain> (breaks source": at(
        "Chain.__add__", "result", {"kind": "optional", "item": named("Chain")}
    ),
    "the exception BadHeader was removed": (*BAD_HEADER, DELETE),
    "BadHeader no longer derives from sample.BadFile": (*BAD_HEADER, "base", DELETE),
    "the kind of error changed from value to index": (*BAD_HEADER, "error", "index"),
    "the constant max_frames: int32 was removed": at("max_frames", DELETE),
    "the static getter Chain.depth_limit() -> int32 was removed": at("Chain.depth_limit", DELETE),
    "Chain.__copy__ no longer has the same name": ("functions", APPEND, method("Chain.copy")),
}

COMPATIBLE = {
    "the function fresh() was added": ("functions", APPEND, {"name": "fresh"}),
    "the function add(extra: int32) was added": (
        "functions",
        APPEND,
        {"name": "add", "params": [INT]},
    ),
    "the class Fresh was added": ("types", APPEND, {"kind": "class", "name": "Fresh"}),
    "the value Border.wrap was added": (*BORDER, "values", APPEND, {"name": "wrap", "value": 9}),
    "'b' gained the default 1": (*ADD, "params", 1, "default", 1),
    "to float64[rows, k]": (*MATMUL, "params", 0, "type", "shape", ["rows", "k"]),
    "to contiguous float32[?]": (*PEAKS, "params", 0, "type", "contiguous", True),
    "the layout changed": (*TRACKER, "layout", "16"),
    "Chain now derives from sample.Tracker": (*CHAIN, "base", "sample.Tracker"),
    "Chain is now open to subclasses": (*CHAIN, "subclassable", True),
    "Filter is no longer abstract": (*FILTER, "abstract", False),
    "Filter.apply is now virtual": at("Filter.apply", "dispatch", "virtual"),
    "'filter' is now shared, not taken": at("Chain.adopt", "params", 1, "type", "pass", "shared"),
    "'tracker' is no longer kept": at("Chain", "params", 0, "kept", False),
    "the result is now a live part, not borrowed": at("Chain.first", "lifetime", "stable"),
    "the exception Fresh was added": ("types", APPEND, {"kind": "exception", "name": "Fresh"}),
    "Settings: the option 'extra' was added": (*SETTINGS, "fields", APPEND, {**INT, "default": 0}),
    "add gained its async form": (*ADD, "async", True),
    "add can now be stopped": (*ADD, "stoppable", True),
    "No breaking": (*PUSH, "doc", "Other words."),
}


@pytest.mark.parametrize("message", BREAKING)
def test_a_breaking_change_is_named(ferrule, message):
    new = changed(*BREAKING[message])
    for declared in new["types"]:
        declared["key"] = f"sample.{declared['name']}"
    lines = ferrule("diff", SAMPLE, save(new), status=1).out.splitlines()
    assert lines[0].startswith("breaking: ")
    assert message in lines[0]
    assert lines[-1] == "1 breaking change."


@pytest.mark.parametrize("message", COMPATIBLE)
def test_a_compatible_change_passes(ferrule, build_module, sample, message):
    new = build_module(changed(*COMPATIBLE[message]))
    assert message in ferrule("diff", sample, new).out

    # The runtime agrees: each prototype that an old wrapper asks for is still there.
    old_prototypes, new_prototypes = (
        {
            each["prototype"]
            for each in json.loads(ferrule("inspect", path, "--json").out)["functions"]
        }
        for path in (sample, new)
    )
    assert old_prototypes <= new_prototypes


def test_a_new_last_parameter_with_a_default_breaks_only_overrides(ferrule):
    extra = {**INT, "default": 0}
    report = ferrule("diff", SAMPLE, save(changed(*ADD, "params", APPEND, extra))).out
    assert "add: the parameter 'extra' was added" in report
    new = changed(*at("Filter.apply", "params", APPEND, extra))
    new["functions"][NAMES.index("Filter.apply.base")]["params"].append(extra)
    assert "was added (breaks subclasses" in ferrule("diff", SAMPLE, save(new), status=1).out


def module(*functions):
    """A class with a method `f` for each list of parameters' types, or pair of that and keys."""
    entries = []
    for types, keys in (each if isinstance(each, tuple) else (each, {}) for each in functions):
        entries.append(method("Box.f", prototype=repr(types), **keys))
        for index, each in enumerate(types):
            given = each if "type" in each and isinstance(each, dict) else {"type": each}
            entries[-1]["params"].append({"name": f"p{index}", **given})
        if keys:
            entries.append({**entries[-1], "name": "Box.f.base", "role": "base", "dispatch": None})
    box = {"kind": "class", "name": "Box", "subclassable": True}
    return {"format": 1, "name": "sample", "types": [box], "functions": entries}


MAYBE_BOX = {"kind": "optional", "item": named("Box")}
DEFAULTED = {"type": "int32", "default": 0}
OCTETS = {"kind": "array", "dtype": "uint8", "shape": [None], "view": True}
BOXES = {"kind": "list", "item": named("Box")}
LOST = {
    # With the shorter form, `F(null)` would fit two methods.
    "a parameter beside a nullable overload": (
        module(["string"], [MAYBE_BOX]),
        module(["string", DEFAULTED], [MAYBE_BOX]),
        ["F(string) (breaks source or binaries in C#"],
    ),
    "a nullable overload beside a default": (
        module(["string", DEFAULTED]),
        module(["string", DEFAULTED], [MAYBE_BOX]),
        ["F(string) (breaks source or binaries in C#"],
    ),
    "an overload that takes the language's own arrays": (
        module([OCTETS]),
        module([OCTETS], ["bytes"]),
        ["F(in ReadOnlySpan<byte>) (breaks source or binaries in C#"],
    ),
    "an overload that takes anything": (
        module([OCTETS]),
        module([OCTETS], ["any"]),
        [
            "f(byte[]) (breaks source or binaries in Java",
            "F(in ReadOnlySpan<byte>) (breaks source or binaries in C#",
        ],
    ),
    "a method with a span that becomes virtual": (
        module([OCTETS]),
        module(([OCTETS], {"dispatch": "virtual"})),
        ["F(in ReadOnlySpan<byte>) (breaks source or binaries in C#"],
    ),
    "a method with a list that becomes virtual": (
        module([BOXES]),
        module(([BOXES], {"dispatch": "virtual"})),
        ["f(List) with a wildcard in parameter 1 (breaks source or binaries in Java"],
    ),
}


@pytest.mark.parametrize("change", LOST)
def test_an_overload_that_a_wrapper_loses_is_named(ferrule, change):
    old, new, messages = LOST[change]
    report = ferrule("diff", save(old, "old.json"), save(new), status=1).out
    breaks = [line for line in report.splitlines() if line.startswith("breaking: ")]
    for line, message in zip(breaks, messages, strict=True):
        assert f"Box.f no longer has the overload {message}" in line


def test_a_class_that_hides_one_of_the_languages_breaks_nothing(ferrule):
    new = changed("types", APPEND, {"kind": "class", "name": "CancellationToken"})
    assert ferrule("diff", SAMPLE, save(new)).out.endswith("No breaking changes.\n")


def test_a_new_abstract_method_breaks_subclasses(ferrule):
    new = changed("functions", APPEND, method("Filter.reset", dispatch="abstract"))
    new["functions"].append(method("Filter.reset.base", role="base"))
    first = ferrule("diff", SAMPLE, save(new), status=1).out.splitlines()[0]
    assert "must now override Filter.reset() (breaks subclasses" in first


def test_a_member_that_moves_to_a_base_breaks_only_binaries(ferrule):
    old, new = (changed("functions", APPEND, method(f"{n}.reset")) for n in ("Blur", "Filter"))
    first = ferrule("diff", save(old, "old.json"), save(new), status=1).out.splitlines()[0]
    assert "Blur.reset is now Filter.reset (breaks binaries" in first


def test_the_order_of_declarations_does_not_matter(ferrule):
    new = changed("doc", "")
    new["functions"].reverse()
    new["types"].reverse()
    assert ferrule("diff", SAMPLE, save(new)).out == "No breaking changes.\n"


def test_two_versions_of_a_model_may_have_two_file_names(ferrule):
    old, new = ({"format": 1, "name": name, "metadata": {"kind": "model"}} for name in ("v1", "v2"))
    assert ferrule("diff", save(old, "old.json"), save(new)).out == "No breaking changes.\n"


def test_an_error_is_not_taken_for_a_breaking_change(ferrule):
    assert "absent.so does not exist" in ferrule("diff", SAMPLE, "absent.so", status=2).err
