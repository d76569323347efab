"""Draws modules whose names are legal but awkward, with each name in as many roles as will fit."""

import json
import random
import re
from pathlib import Path

from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader
from ferrule_generator.support.errors import UserError

HERE = Path(__file__).parent
GROUPS = [
    text.split()
    for text in (
        "PCA SVD FFT IO RGB URL ID GPU_INFO HTTPServer X2 NaN",
        "A B E N R T T1 T2 X Y é 模",
        # Keywords, and words that are keywords only in some places.
        """class lambda import int string object float bool new default event params ref value var
        record yield await async this self cls None True null switch global dynamic nameof field
        file sealed permits when match type super static native void long in is get set init""",
        # Each language's own types and packages.
        """String Object List Map Optional Record Enum Module System Override Exception Integer Long
        Double Boolean Void Class Arrays Runnable AutoCloseable Serializable Math Function Supplier
        Consumer Type Any Callable Sequence Mapping IntEnum Action Func Delegate ValueTuple Half
        Dictionary IDisposable IReadOnlyList Attribute Span Nullable java dev builtins typing list
        dict str bytes tuple property staticmethod dataclass overload annotations""",
        # What every object, instance or array has already.
        """close closed dispose retain to_string hash_code get_hash_code equals get_type get_class
        wait clone finalize main values value_of name ordinal mro shape size copy item deconstruct
        type_key serial_version_UID""",
        # What protocols and exceptions become.
        """len count get set contains iterator spliterator for_each get_enumerator compare_to call
        invoke plus add hash eq Iterable Iterator Comparable IEnumerable IComparable Final ClassVar
        ValueError RuntimeException IllegalArgumentException ArgumentException Error message data
        base read_resolve write_replace""",
        # Ferrule's runtime, and the wrappers' own helpers.
        """Ferrule NDArray PackedFunc Instance Scope Codec Entry ShortEntry Call Library Argument
        Reference Fields NativeType Interop Converter TFloat32 Float32Array ArrayLike SharedArray
        spi binder Bindings Tuple2 Function3 Consumer3 function1 Results Model create wrap plain
        unused other that first second all result reference""",
    )
]
#: What options, variants and long calls bring into a wrapper.
EVERYDAY_WORDS = """Builder build to_builder value OptionValues Duration Set EnumSet Complex Path
    FerruleStream CompletableFuture Task cancellation_token replace""".split()  # noqa: SIM905
ARRAY = {"kind": "array", "dtype": "float32", "shape": [None]}
#: Types that make a wrapper import things and define helpers.
RICH_TYPES = [
    *("bytes", "any", "module", "uint64", "float64", "bool", ARRAY, {**ARRAY, "writable": True}),
    {"kind": "optional", "item": "int32"},
    {"kind": "list", "item": "string"},
    {"kind": "map", "key": "string", "value": "float32"},
    {"kind": "tuple", "items": ["string", "int32"]},
    {"kind": "function", "params": [], "result": "none"},
    {"kind": "function", "params": ["string"], "result": "string"},
    {"kind": "function", "params": ["bool", "bool", "bool"], "result": "none"},
    {"kind": "function", "params": ["bool", "bool", "bool"], "result": "bool"},
    {"kind": "function", "params": None, "result": "any"},
]
#: Protocols' parameters and results, in which None is the class itself.
PROTOCOLS = {
    "__len__": ([], "int64"),
    "__getitem__": (["int32"], "int64"),
    "__setitem__": (["int32", "int64"], "none"),
    "__contains__": (["int32"], "bool"),
    "__iter__": ([], {"kind": "list", "item": "string"}),
    "__eq__": ([None], "bool"),
    "__lt__": ([None], "bool"),
    "__hash__": ([], "int64"),
    "__str__": ([], "string"),
    "__repr__": ([], "string"),
    "__add__": (["int32"], "int64"),
    "__neg__": ([], None),
    "__call__": (["int32", "int32"], "int64"),
    "__copy__": ([], None),
}


def generated_words():
    """The identifiers in today's wrappers, which has any helper that `GROUPS` does not."""
    paths = (path for name in LANGUAGES for path in (HERE / "golden" / name).rglob("*.*"))
    code = (re.sub(r'(?s)""".*?"""|/\*.*?\*/|//[^\n]*', "", path.read_text()) for path in paths)
    return sorted({word for text in code for word in re.findall(r"\b_*([A-Za-z]\w*)", text)})


def draw(seed, groups, each):
    """A signature made of `each` words from every group."""
    return _Drawing(random.Random(seed), groups, each).signature


def write_model(seed, groups, each, folder):
    """A model that gives its inputs back in order. Any names will do, even those of one fold."""
    import onnx
    from onnx import helper

    chance = random.Random(seed)
    words = [*_sample(chance, groups, each), "Results", "Model", "run", "self"]
    # A graph has one scope, so an output is its input's word in another case.
    inputs = list({word.lower(): word for word in words if word.swapcase() != word}.values())
    outputs = [word.swapcase() for word in inputs]
    swapped = [chance.sample(pair, 2) for pair in zip(inputs, outputs, strict=True)]
    values = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.INT32, [1]) for name in names]
        for names in zip(*swapped, strict=True)
    )
    nodes = [helper.make_node("Identity", [source], [result]) for source, result in swapped]
    graph = helper.make_graph(nodes, "awkward", *values)
    path = folder / f"{next(filter(_can_name_a_module, chance.sample(words, len(words))))}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def _sample(chance, groups, each):
    return [word for group in groups for word in chance.sample(group, min(each, len(group)))]


def fold(name):
    return name.replace("_", "").casefold()


class _Drawing:
    def __init__(self, chance, groups, each):
        self.chance = chance
        self.words = _sample(chance, groups, each)
        name = next(word for word in self.shuffled(self.words) if _can_name_a_module(word))
        self.signature = {"format": 1, "name": name, "types": [], "functions": []}
        self.words += [f"{name}Module", f"{name}ModuleBindings"]
        kinds = [self.a_class, self.an_enum, self.a_record, self.a_class, self.an_array_class]
        kinds += [self.a_derived_class, self.an_exception, self.a_derived_class]
        for i, word in enumerate(self.shuffled(self.words)):
            # A name of capitals is a class as often as it is anything else.
            kind = self.a_class if word.isupper() and i % 2 else kinds[i % len(kinds)]
            self.add(*kind(word if word.isupper() else self.spelt(word)))
        for i, word in enumerate(self.shuffled(self.words)):
            self.add([], [(self.a_function if i % 5 else self.a_constant)(self.spelt(word))])
        declared = (each for each in self.signature["types"] if each["kind"] != "exception")
        for i, type_ in enumerate([*RICH_TYPES, *map(self.named, declared)]):
            self.add([], [self.an_echo(f"echo{i}", type_)])
        self.add_everyday_values()
        # Twins go last, so that each other function has the same place in the description.
        functions = self.signature["functions"]
        for method in [each for each in functions if "dispatch" in each]:
            functions.append({**method, "name": f"{method['name']}.base", "role": "base"})
            del functions[-1]["dispatch"]

    def add_everyday_values(self):
        """Options, flags, variants, named callbacks, streams and async forms."""
        words = self.shuffled(EVERYDAY_WORDS)
        self.words += words
        for word in words[:4]:
            self.add(*self.some_options(word))
        self.add([{**self.an_enum(words[4])[0][0], "flags": True}], [])
        kinds = ("options", "enum", "record", "class")
        named = [self.named(each) for kind in kinds for each in self.earlier(kind)]
        variant = {"kind": "variant", "items": ["none", "bytes", "duration", *named]}
        callback = {"kind": "function", "params": [variant, "complex64"], "result": named[0]}
        callback |= {"name": "AwkwardListener", "names": self.names(2)}
        unique = {"kind": "list", "item": "uint64", "unique": True}
        others = [variant, callback, unique, {"kind": "stream", "item": variant}]
        for i, type_ in enumerate([*named, *others]):
            self.add([], [self.an_echo(f"everyday{i}", type_)])
        for function in self.signature["functions"]:
            is_plain = function["name"].rpartition(".")[2] not in PROTOCOLS
            if is_plain and function.get("role") in (None, "method", "static"):
                function |= {key: self.chance.random() < 0.3 for key in ("async", "stoppable")}

    def some_options(self, name):
        others = [self.named(e) for kind in ("options", "record") for e in self.earlier(kind)]
        fields = [{"type": "int32", "default": 1}] * 8
        fields += [{"type": {"kind": "optional", "item": e}, "default": None} for e in others]
        names = self.names(len(fields), name, *self.shuffled(EVERYDAY_WORDS)[:5])
        fields = [{**field, "name": each} for field, each in zip(fields, names, strict=True)]
        return [{"kind": "options", "name": name, "fields": fields}], []

    def add(self, types, functions):
        """Adds declarations, unless one has a name that is taken, which the product must say."""
        old = self.signature
        taken = {each["name"] for each in old["types"] + old["functions"]}
        if any(each["name"] in taken for each in types + functions):
            return
        # Only names that are equal but for case and underscores may be refused.
        names = {fold(each["name"]) for each in types + functions}
        rivals = {fold(each) for each in (*taken, old["name"] + "Module")} & names
        new = {**old, "types": old["types"] + types, "functions": old["functions"] + functions}
        if rivals and "would both be" in _refusal(_only(new, rivals)):
            return
        self.signature = new

    def shuffled(self, items):
        return self.chance.sample(items, len(items))

    def spelt(self, word):
        forms = [word, word, word.upper(), word.lower(), word[0].upper() + word[1:]]
        return self.chance.choice(forms)

    def names(self, count, *first):
        """Names for one scope, which every language can tell apart."""
        words = [*first, *self.shuffled(self.words)]
        return [self.spelt(word) for word in {fold(word): word for word in words}.values()][:count]

    def named(self, declared):
        return {"kind": "named", "key": f"{self.signature['name']}.{declared['name']}"}

    def earlier(self, kind):
        """One of the types so far, in a list, or none."""
        return self.shuffled([each for each in self.signature["types"] if each["kind"] == kind])[:1]

    def an_enum(self, name):
        values = [{"name": each, "value": i} for i, each in enumerate(self.names(6, name))]
        return [{"kind": "enum", "name": name, "values": values}], []

    def a_record(self, name):
        enums = self.earlier("enum")
        others = [*map(self.named, enums), *self.chance.choice([[], [], ["bytes", ARRAY]])]
        names = self.names(4 + len(others), name, *(each["name"] for each in enums))
        types = self.shuffled(["int32"] * 4 + others)
        fields = [{"name": n, "type": t} for n, t in zip(names, types, strict=True)]
        return [{"kind": "record", "name": name, "fields": fields}], []

    def an_exception(self, name):
        bases = [
            {"base": self.named(e)["key"], "error": e["error"]} for e in self.earlier("exception")
        ]
        keys = self.chance.choice([{"error": "value"}, {"error": "runtime"}, *bases])
        return [{"kind": "exception", "name": name, **keys}], []

    def a_constant(self, name):
        return {"name": name, "role": "constant", "result": "int64"}

    def a_derived_class(self, name):
        """Some of its members have the names of its base's, in the same role or another."""
        for base in self.earlier("class"):
            key = self.named(base)["key"]
            members = (each for each in self.signature["functions"] if each.get("owner") == key)
            words = [each["name"].partition(".")[2] for each in members]
            words = [word for word in self.shuffled(words) if word and word not in PROTOCOLS]
            return self.a_class(name, *words[:4], base=key)
        return self.a_class(name)

    def a_class(self, name, *inherited, **keys):
        declared = {"kind": "class", "name": name, **keys}
        is_open = declared["kind"] == "class" and self.chance.random() < 0.5
        if is_open:
            declared["subclassable"] = True
        type_ = self.named(declared)
        head, self_ = {"owner": type_["key"]}, [{"name": "self", "type": type_}]
        members = [{**self.a_function(name, name), **head, "role": "constructor", "result": type_}]
        roles = self.shuffled(["method", "method", "static", "getter", "getter", "constant"])
        roles += self.chance.choice([[], ["static_getter"]])
        words = {fold(word): word for word in (*self.names(len(roles), name), *inherited)}
        for role, word in zip(roles, reversed(words.values()), strict=False):
            member = {**self.a_function(f"{name}.{word}", name), **head, "role": role}
            params = member["params"] if role in ("method", "static") else []
            own = self_ * (role in ("method", "getter"))
            members.append({**member, "params": own + params})
            if role == "method" and is_open:
                members[-1]["dispatch"] = "virtual"
            if role.endswith("getter"):
                setter = {"role": role.replace("get", "set"), "result": "none"}
                members.append(
                    {**member, **setter, "params": [*own, {"name": "value", "type": "int64"}]}
                )
        for protocol in self.chance.sample(sorted(PROTOCOLS), 5):
            types, result = PROTOCOLS[protocol]
            names = [each for each in self.names(3) if fold(each) != "self"]
            params = [{"name": n, "type": t or type_} for t, n in zip(types, names, strict=False)]
            shape = {"params": self_ + params, "result": result or type_}
            members.append({"name": f"{name}.{protocol}", **head, "role": "method", **shape})
        return [declared], members

    def an_array_class(self, name):
        return self.a_class(name, kind="array_class", array=ARRAY)

    def a_function(self, name, *first):
        """It takes two integers, and perhaps a string and an enum with a default."""
        params = [{"type": "int32"}, {"type": "int32"}]
        params += self.chance.choice([[], [{"type": "string"}]])
        enums = self.chance.choice([[], self.earlier("enum")])
        params += [{"type": self.named(e), "default": e["values"][0]["name"]} for e in enums]
        words = [*first, *(each["name"] for each in enums), self.signature["name"]]
        names = [each for each in self.names(9, *self.shuffled(words)) if fold(each) != "self"]
        params = [{**param, "name": each} for param, each in zip(params, names, strict=False)]
        return {"name": name, "params": params, "result": "int64"}

    def an_echo(self, name, type_):
        own = [type_["key"].rpartition(".")[2]] if "key" in type_ and "value" not in type_ else []
        params = [{"name": self.names(1, *own)[0], "type": type_}]
        return {"name": name, "params": params, "result": type_}


def _only(signature, names):
    """The bare types and free functions that have some folded names."""
    types = [{"kind": "class", "name": each["name"]} for each in signature["types"]]
    free = (each for each in signature["functions"] if "owner" not in each)
    functions = [{"name": each["name"], "role": each.get("role", "function")} for each in free]
    kept = ([each for each in items if fold(each["name"]) in names] for items in (types, functions))
    return {**signature, **dict(zip(("types", "functions"), kept, strict=True))}


def _refusal(signature):
    try:
        packages = name_packages(reader.parse(json.dumps(signature)))
    except UserError as error:
        return str(error)
    return "".join(each.obstacle(packages[name]) or "" for name, each in LANGUAGES.items())


def _can_name_a_module(word):
    # The programs that call a package have these names.
    is_free = fold(word) not in ("consumer", "main", "program")
    return is_free and not _refusal({"format": 1, "name": word})
