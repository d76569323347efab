"""Modules with awkward but legal names pack, and every language's calls reach the right place."""

import json
import os
import sys
from pathlib import Path

import ferrule as runtime
import pytest
from ferrule_generator.languages import name_packages
from ferrule_generator.loading import probe
from ferrule_generator.signature import description as d
from ferrule_generator.signature import reader

from . import awkward

HERE = Path(__file__).parent
INT32, INT64, STRING = (d.SimpleType(name) for name in ("int32", "int64", "string"))
FULL = [*(("module", seed) for seed in range(1, 7)), ("model", 7), ("model", 8)]
CASES = [("module", 0), *(pytest.param(each, marks=pytest.mark.full) for each in FULL)]


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0]}{case[1]}")
def drawn(request, run, tmp_path_factory):
    """A built module or a model, and its packages' names."""
    kind, seed = request.param
    folder = tmp_path_factory.mktemp("awkward")
    groups = [*awkward.GROUPS, awkward.generated_words()] if seed else awkward.GROUPS
    if kind == "model":
        path = awkward.write_model(seed, groups, 12, folder)
        return path, name_packages(probe.describe(path))
    signature = awkward.draw(seed, groups, 25 if seed else 6)
    module = reader.parse(json.dumps(signature))
    (folder / "signature.inc").write_text(",".join(map(str, json.dumps(signature).encode())))
    (folder / "behaviours.inc").write_text(",".join(behaviours(module)), encoding="utf-8")
    library = folder / "libawkward.so"
    build = ["build", HERE / "numbered_module.c", "-I", folder, "-o", library]
    run(sys.executable, "-m", "ferrule_generator", *build)
    return library, name_packages(module)


def behaviours(module):
    numbered = list(enumerate(module.functions, 1))
    for number, function in (*numbered, *(each for each in numbered if each[1].base)):
        key = f'"{function.owner}"' if function.role == "constructor" else "NULL"
        yield f"{{{key}, {number if function.result == INT64 else 0}}}"


class Caller:
    """Writes a program that uses a whole package. Its subclasses know one language each."""

    def __init__(self, package):
        self.package, self.module = package, package.module

    def checks(self):
        """Expressions, with what each must print."""
        return self.model_checks() if self.module.is_model else self.module_checks()

    def model_checks(self):
        """Each output is the input in its place."""
        (run,) = self.module.overloads()[0]
        inputs = [(each.identifier, self.array(i)) for i, each in enumerate(run.params)]
        model = self.new(d.Class("", "", identifier=self.package.class_name), [])
        call = f"{model}.{run.identifier}({self.passed(inputs)})"
        for i, field in enumerate(run.result.fields):
            yield self.element(self.get(call, field.identifier)), i

    def module_checks(self):
        numbers = {function: i for i, function in enumerate(self.module.functions, 1)}
        for function, number in numbers.items():
            yield from self.uses(function, number, function.owner)
            if function.role == "function" and isinstance(function.result, d.NamedType):
                yield from self.echoes(function, self.module.declared(function.result.key))
        hierarchy = self.package.hierarchy
        for derived in self.module.classes:
            inherited = hierarchy.inherited(derived)
            hidden = set(map(hierarchy.overridden, (*hierarchy.members(derived), *inherited)))
            for function in (each for each in inherited if each.has_self and each not in hidden):
                yield from self.uses(function, numbers[function], derived.key)

    def uses(self, function, number, key):
        """A function that gives a number, as a member of the class `key` if there is one."""
        owner = key and self.module.declared(key)
        # The module makes no arrays, so their members are only compiled.
        if function.result != INT64 or (function.has_self and owner.array):
            return
        target = self.target(function, owner)
        if function.role == "constant":
            yield f"{target}.{function.identifier}", number
        elif function.role in ("getter", "static_getter"):
            yield self.get(target, function.identifier), number
        else:
            digits = "12"[: sum(each.type == INT32 for each in function.params)]
            yield self.call(target, function, self.arguments(function)), f"{number}{digits}"

    def echoes(self, function, declared):
        def echo(value):
            return self.call(self.functions(), function, [(function.params[0].identifier, value)])

        if isinstance(declared, d.Enum):
            for value in declared.values:
                yield self.number(echo(f"{self.type(declared)}.{value.identifier}")), value.value
        elif isinstance(declared, d.Record):
            values = [(f.identifier, self.value(f.type, i)) for i, f in enumerate(declared.fields)]
            if all(value for _, value in values):
                for i, field in enumerate(declared.fields):
                    if field.type == INT32:
                        yield self.get(echo(self.new(declared, values)), field.identifier), i

    def value(self, type_, number):
        if isinstance(type_, d.NamedType):
            enum = self.module.declared(type_.key)
            return f"{self.type(enum)}.{enum.values[-1].identifier}"
        return {INT32: str(number), STRING: '"text"'}.get(type_)

    def arguments(self, function):
        params = function.explicit_params[: function.required]
        return [(each.identifier, self.value(each.type, i)) for i, each in enumerate(params, 1)]

    def target(self, function, owner):
        if not function.has_self:
            return self.type(owner) if owner else self.functions()
        ((constructor,),) = self.module.overloads("constructor", owner)
        return self.new(owner, self.arguments(constructor))

    def call(self, target, function, arguments):
        return f"{target}.{function.identifier}({self.passed(arguments)})"

    def type(self, declared):
        return f"{self.namespace()}.{declared.identifier}"

    def namespace(self):
        return self.package.namespace

    def functions(self):
        return f"{self.namespace()}.{self.package.class_name}"

    def new(self, declared, arguments):
        return f"new {self.type(declared)}({self.passed(arguments)})"

    def get(self, target, name):
        return f"{target}.{name}"


class Python(Caller):
    def namespace(self):
        return "package"

    functions = namespace

    def new(self, declared, arguments):
        return super().new(declared, arguments).removeprefix("new ")

    def passed(self, arguments):
        return ", ".join(f"{name}={value}" for name, value in arguments)

    def number(self, enum):
        return f"int({enum})"

    def array(self, number):
        return f"[{number}]"

    def element(self, array):
        return f"{array}.item()"


class Java(Caller):
    def passed(self, arguments):
        return ", ".join(value for _, value in arguments)

    def get(self, target, name):
        return f"{target}.{name}()"

    def number(self, enum):
        return f"{enum}.value()"

    def array(self, number):
        return f"dev.ferrule.TInt32.vectorOf({number})"

    def element(self, array):
        return f"{array}.getInt(0)"


class CSharp(Caller):
    def namespace(self):
        return f"global::{self.package.namespace}"

    def passed(self, arguments):
        return ", ".join(f"{name}: {value}" for name, value in arguments)

    def number(self, enum):
        return f"(long){enum}"

    def array(self, number):
        return f"global::Ferrule.NDArray.From([{number}], 1)"

    def element(self, array):
        return f"{array}[0]"


def program(caller, statement):
    """Statements that print each check, and a function that judges their output."""
    expressions, expected = zip(*caller.checks(), strict=True)
    assert len(expressions) > 50

    def judge(output):
        got = dict(zip(expressions, output.split(), strict=True))
        assert got == dict(zip(expressions, map(str, expected), strict=True))

    return [statement.format(each) for each in expressions], judge


def test_python(ferrule, run, drawn, pytestconfig):
    library, packages = drawn
    package = packages["python"]
    ferrule("pack", library, "--lang", "python")
    (wheel,) = (path for path in Path("dist/python").iterdir() if "-py3-none-" in path.name)
    run(sys.executable, "-m", "zipfile", "-e", wheel, ".")
    statements, judge = program(Python(package), "print({})")
    lines = [f"import {package.namespace} as package", *statements]
    Path("main.py").write_text("\n".join(lines), encoding="utf-8")
    judge(run(sys.executable, "-W", "error", "main.py"))

    env = {**os.environ, "MYPYPATH": str(Path(runtime.__file__).parent.parent)}
    cache = f"--cache-dir={pytestconfig.cache.mkdir('mypy')}"
    run(sys.executable, "-m", "mypy", "--strict", cache, "main.py", package.namespace, env=env)


def test_java(ferrule, run, drawn):
    library, packages = drawn
    ferrule("pack", library, "--lang", "java")
    statements, judge = program(Java(packages["java"]), "System.out.println({});")
    # One method would be too long.
    parts = ["\n".join(statements[i : i + 20]) for i in range(0, len(statements), 20)]
    methods = "".join(f"static void part{i}() {{\n{each}\n}}\n" for i, each in enumerate(parts))
    calls = "".join(f"part{i}();" for i in range(len(parts)))
    source = f"class Main {{ public static void main(String[] _args) {{ {calls} }}\n{methods}}}"
    Path("Main.java").write_text(source, encoding="utf-8")
    jars = os.pathsep.join(map(str, Path("dist").rglob("*[0-9].jar")))
    options = ["-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED", "-cp", jars]
    judge(run("java", *options, "Main.java", env={**os.environ, "LC_ALL": "C.UTF-8"}))


def test_csharp(ferrule, consumer, drawn):
    library, packages = drawn
    package = packages["csharp"]
    ferrule("pack", library, "--lang", "csharp")
    statements, judge = program(CSharp(package), "global::System.Console.WriteLine({});")
    reference = f"{package.distribution}:{package.version}"
    judge(consumer.csharp(Path("dist").absolute(), [reference], "\n".join(statements)))
