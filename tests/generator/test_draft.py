"""`ferrule draft` writes a module that works unedited, and says why it has left the rest."""

import math
import random
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import ferrule as runtime
import pytest

from . import town

COMMAND = [sys.executable, "-m", "ferrule_generator"]
SMALL = ["--namespace", "small", "--name", "small", "-o", "small.cpp"]


@pytest.fixture(scope="module")
def drafted(run, tmp_path_factory):
    """The town's draft, from a run that was not told of its library."""
    folder = tmp_path_factory.mktemp("draft")
    for name, text in {"town.h": town.HEADER, "elsewhere.h": town.ELSEWHERE}.items():
        (folder / name).write_text(text)
    (folder / "library.cpp").write_text(town.SOURCE)
    run("c++", "-std=c++17", "-fPIC", "-w", "-c", "library.cpp", cwd=folder)
    run("ar", "rc", "libtown.a", "library.o", cwd=folder)
    names = ["--namespace", "town", "--name", "town", "-o", "src/town.cpp"]
    output = run(*COMMAND, "draft", "town.h", *names, "-L.", cwd=folder)
    build = ["build", "src/town.cpp", "-L.", "-ltown", "-o", "libmodule.so", "--", "-O0"]
    run(*COMMAND, *build, cwd=folder)
    text = (folder / "src/town.cpp").read_text()
    return SimpleNamespace(library=folder / "libmodule.so", output=output, text=text)


@pytest.fixture(scope="module")
def module(drafted):
    return runtime.load(drafted.library)


def reasons(text):
    """Why each thing was left, by its name."""
    found = re.findall(r"// Left (.+?): (.*(?:\n *// (?!Left |m?\.|;).*)*)", text)
    return {name: " ".join(reason.replace("//", "").split()) for name, reason in found}


def test_functions_keep_their_names_defaults_and_overloads(module):
    assert module.greet() == "all15"
    assert module.greet(times=2, who="you", roof=module.Roof.thatch) == "you20"
    kinds = [module.kind_of(each) for each in (0.5, "a", module.Point(1, 2))]
    assert kinds == ["double", "string", "point"]
    assert module.tilt() == 1
    assert (module.limit(), module.limit(1, 2)) == (math.inf, 2)
    assert module.rooms(floors=2) == 8
    assert (module.nickname(True), module.nickname(False)) == ("Old Town", None)
    assert module.census(lambda n: 10 * n) == {"north": [10, 20]}
    assert module.stamps(self_=4, arg1=0) == 4
    assert not {"secret", "stranger", "forbidden"} & set(re.findall(r"\w+", module.signature))


def test_constants_structs_and_exceptions(module):
    assert (module.kFloors, module.kGravity, module.kMotto) == (3, 9.5, "ever upward")
    assert module.Planner.height() == 6
    assert module.Planner.height(module.PlannerOptions(floors=5)) == 15
    plot = module.Plot(module.Point(1, 0), module.Point(3, 0))
    assert module.erect(plot).area() == 36
    assert module.erect(plot, module.Access.kWrite).area() == 16
    with pytest.raises(module.Collapse, match="it fell") as caught:
        module.inspect(False)
    assert isinstance(caught.value, module.Error)


def test_classes_and_their_subclasses(module):
    class Shed(module.Building):
        def area(self):
            return 1.5

    class Villa(module.House):
        def sign(self, owner):
            return super().sign(owner).upper()

    class Large(module.Visitor):
        def __call__(self, building):
            return building.area() > 2

    street = module.Street()
    for each in (Shed(), Villa(3), module.House()):
        street.add(each)
    assert (street.total(), street.visit(Large()), len(street)) == (14.5, 2, 3)
    assert [each.sign("a") for each in street] == ["a's", "A'S", "a's"]
    assert (type(street[2]), street[2].built, module.House.kDoors) == (module.House, 1900, 1)
    with pytest.raises(IndexError):
        street[3]


def test_operators(module):
    money = module.Money
    assert str(-(money(1) + 2 * money(3))) == "-7c"
    assert money(1) == money(1) != money()


def test_comments_become_docs(drafted):
    text = re.sub(r'"\s+"', "", drafted.text)
    assert '"Anything with walls.\\n\\nIt has an area."' in text
    assert '"Greets somebody.\\n\\nReturns The greeting, as in \\"hi\\\\n\\" */' in text
    assert 'fr::arg("times", "How often.")' in " ".join(text.split())
    assert '"Straw."' in text
    assert '"How many \\"storeys\\" there are."' in text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("mean", "`values` is a pointer with a length. Take an fr::View<const float, 1>"),
        ("write", "`bytes` is a pointer with a length"),
        ("split", "`words` is a pointer, and likely an output"),
        ("grow", "`size` is changed in place"),
        ("find", "its result is a pointer with no clear owner. Add fr::owned()"),
        ("clone", "its result is a pointer with no clear owner"),
        ("adopt", "`building` is a pointer with no clear owner"),
        ("label_of", "raw pointers have no clear owner"),
        ("Label", "`text` fits a pointer in the class"),
        ("age", 'town::Deed, from a header that was not named. Name "elsewhere.h" too'),
        ("kind_of", "are ambiguous in Python"),
        ("getTotal", "would both be"),
        ("its subclasses", "cannot override its pure method read"),
        ("the members of town::Named", "not the one registered base"),
        ("never_defined", "needs code that is not in -ltown"),
        ("relies_on_it", "needs code that is not in -ltown"),
        ("survey", "needs code that is not in -ltown"),
        ("treasury", "does not compile"),
        ("twice", "a template"),
        ("Box", "a template"),
        ("Bits", "a union"),
        ("Id", "lists no values"),
        ("log", "any number of arguments"),
        ("pave", "deprecated"),
        ("demolish", "moves from its object"),
        ("operator+=", "no such operator"),
        ("listed", "a bit-field"),
        ("context", "points to memory"),
        ("visitors", "may change"),
    ],
)
def test_what_is_left_has_its_reason(drafted, name, words):
    assert words in reasons(drafted.text)[name]


def test_it_ends_with_counts_and_says_what_comes_next(drafted):
    assert "It compiles, links and loads." in drafted.output
    assert "ferrule pack src/town.cpp -L. -ltown" in drafted.output
    counts = drafted.output[drafted.output.index("Bound ") :].splitlines()
    assert drafted.text.splitlines()[-len(counts) :] == [f"// {line}" for line in counts]
    bound, total, _, left = map(int, re.findall(r"\d+", counts[0]))
    parts = [list(map(int, re.findall(r"\d+", line))) for line in counts[1:]]
    assert list(map(sum, zip(*parts, strict=True))) == [bound, total] == [total - left, total]
    assert {"  2 of 3 enums", "  2 of 2 exceptions"} <= set(counts)


def test_names_can_be_taken_or_left_and_a_file_is_replaced_only_if_asked(ferrule):
    # As an editor on Windows would save it.
    header = """#pragma once
    namespace small {
    /// Caf\xe9.
    struct Index { void add() {} void search() {} void train() {} };
    struct IndexFlat { void add() {} };
    struct Tree { void add() {} void prune() {} };
    inline void reset() {}
    }""".replace("\n", "\r\n")
    Path("include").mkdir()
    Path("include/small one.h").write_bytes(header.encode("latin-1"))
    Path("small.cpp").write_text("mine")
    draft = ["draft", "small one.h", "-I", "include", *SMALL]
    assert "small.cpp already exists; --force" in ferrule(*draft, status=1).err
    assert Path("small.cpp").read_text() == "mine"
    ferrule(*draft, "--force", "--only", "Index*,small::Tree::prune", "--skip", "Index::train")
    text = Path("small.cpp").read_text(encoding="utf-8")
    taken = ["Index::add", "Index::search", "IndexFlat::add", "Tree::prune"]
    assert re.findall(r"&small::([\w:]+)", text) == taken
    assert "#include <small one.h>" in text


@pytest.mark.parametrize(
    ("header", "arguments", "words"),
    [
        ("namespace small { int f( }", [], r"(?s)does not compile.*small.h:1:\d+: error"),
        ("#include <absent.h>", [], "absent.h"),
        ("namespace large { int f(); }", [], "nothing in the namespace small. They have large"),
        ("namespace small { int f(); }", ["--skip", "g"], "nothing that is called 'g'"),
        ("", ["--name", "2d"], "'2d' cannot name a module"),
        ("", ["--name", "json"], "standard library already has"),
        ("", ["-o", "small.h", "--force"], "-o names the C.. source"),
        ("", ["other.h"], "other.h does not exist"),
        ("", ["--", "-fno-such-flag"], "no-such-flag"),
    ],
)
def test_a_fault_is_named_and_writes_nothing(ferrule, header, arguments, words):
    Path("small.h").write_text(header)
    assert re.search(words, ferrule("draft", "small.h", *SMALL, *arguments, status=1).err)
    assert [each.name for each in Path().iterdir()] == ["small.h"]


def test_without_libclang_it_names_the_extra(run):
    program = "import sys; sys.modules['clang'] = None; from ferrule_generator import __main__"
    output = run(sys.executable, "-c", program, "draft", "small.h", *SMALL, status=1)
    assert "extra `draft`" in output


@pytest.mark.full
def test_java_and_csharp_call_the_draft(ferrule, drafted, consumer):
    ferrule("pack", drafted.library)
    dist = Path("dist").absolute()
    java = """
        class Shed extends town.Building { @Override public double area() { return 1.5; } }
        var street = new town.Street();
        street.add(new Shed());
        street.add(new town.House());
        var money = new town.Money(1).plus(new town.Money(2));
        System.out.println(street.total() + " " + money + " " + town.TownModule.greet("a"));"""
    assert consumer.java(dist, ["town:town:0.1.0"], java) == "5.5 3c a15"
    csharp = """
        var street = new Town.Street();
        street.Add(new Shed());
        street.Add(new Town.House());
        var money = new Town.Money(1) + new Town.Money(2);
        Console.WriteLine($"{street.Total()} {money} {Town.TownModule.Greet(who: "a")}");
        class Shed : Town.Building { public override double Area() => 1.5; }"""
    assert consumer.csharp(dist, ["Town:0.1.0"], csharp) == "5.5 3c a15"


def drawn_header(seed):
    """Classes that derive from each other, whose members have few names and awkward types."""
    draw = random.Random(seed)
    names = ["get", "Get", "size", "set_size", "close", "toString", "lambda", "value", "Value", "m"]
    values = ["int", "long", "unsigned char", "char", "float", "double", "bool", "std::string"]
    values += ["const char*", "std::vector<int>", "std::vector<std::string>", "Mode", "Pair"]
    values += ["std::optional<int>", "std::function<void(int)>", "std::map<int, Pair>", "void*"]
    lines = [f"#include <{name}>" for name in ("functional", "map", "memory", "optional")]
    lines += ["#include <string>", "#include <vector>", "namespace small {"]
    lines += ["enum class Mode { on = 1, off };", "struct Pair { int first; float second; };"]
    values += ["short", "unsigned long", "std::optional<unsigned short>"]
    fields = (f"{each} field{number} = {{}};" for number, each in enumerate(values))
    lines.append(f"struct Options {{ {' '.join(fields)} }};")
    values.append("Options")
    for number in range(8):
        own = [f"C{each}" for each in range(number + 1)]
        forms = ["{}&", "const {}&", "{}*", "std::shared_ptr<{}>", "std::unique_ptr<{}>"]
        types = values + [draw.choice(forms).format(draw.choice(own)) for _ in range(8)]
        base = f" : {draw.choice(own[:-1])}" if number and draw.random() < 0.7 else ""
        lines.append(f"struct C{number}{base} {{ virtual ~C{number}() = default;")
        members = {}
        for _ in range(10):
            name, params = draw.choice(names), draw.sample(types, draw.randrange(3))
            declared = [f"{each} {draw.choice(names)}{i}" for i, each in enumerate(params)]
            if params and params[-1] in values and draw.random() < 0.4:
                declared[-1] += " = {}"
            # An override must agree with its base on the result.
            result = random.Random(f"{seed}{name}{params}").choice([*values, "void", "C0&"])
            start, end = draw.choice(
                [("", "{ throw 1; }"), ("virtual ", "const { throw 1; }"), ("virtual ", "= 0;")]
            )
            members[name, tuple(params)] = f"{start}{result} {name}({', '.join(declared)}) {end}"
        lines += [*members.values(), f"{draw.choice(values)} {draw.choice(names)}_{{}};", "};"]
    return "\n".join([*lines, "}"])


@pytest.mark.full
@pytest.mark.parametrize("seed", range(3))
def test_any_header_gives_a_draft_that_packs(ferrule, seed):
    Path("small.h").write_text(drawn_header(seed))
    output = ferrule("draft", "small.h", *SMALL).out
    assert int(re.search(r"Bound (\d+)", output)[1]) > 30
    ferrule("pack", "small.cpp", "--lang", "python,java,csharp", "--", "-O0")
