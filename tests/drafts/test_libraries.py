"""Drafts Debian's libraries as they are, packs each draft unedited, and calls it in each language.

Each test prints its draft's counts.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

pytestmark = pytest.mark.full
INCLUDE = Path("/usr/include")


@dataclass
class Library:
    namespace: str
    headers: list[str]
    flags: str
    #: An expression in Python, Java and C#, and what each prints.
    python: str
    java: str
    csharp: str
    printed: str


LIBRARIES = {
    "sentencepiece": Library(
        "sentencepiece",
        ["sentencepiece_*.h"],
        "-lsentencepiece -lsentencepiece_train",
        "sentencepiece.SentencePieceProcessor().load('absent').code().value",
        'new sentencepiece.SentencePieceProcessor().load("absent").code().value()',
        '(int)new Sentencepiece.SentencePieceProcessor().Load("absent").Code()',
        "5",
    ),
    "faiss": Library(
        "faiss",
        ["faiss/*.h", "faiss/invlists/*.h", "faiss/impl/I*.h", "faiss/impl/[AFH]*.h"],
        "-lfaiss -lopenblas -- -fopenmp",
        "faiss.IndexFlatL2(6).sa_code_size()",
        "new faiss.IndexFlatL2(6).saCodeSize()",
        "new Faiss.IndexFlatL2(6).SaCodeSize()",
        "24",
    ),
    "ceres": Library(
        "ceres",
        ["ceres/[!jm]*.h", "ceres/manifold.h"],
        "-I/usr/include/eigen3 -lceres -lglog",
        "ceres.QuaternionManifold().tangent_size()",
        "new ceres.QuaternionManifold().tangentSize()",
        "new Ceres.QuaternionManifold().TangentSize()",
        "3",
    ),
    "box2d": Library(
        "::",
        ["box2d/*.h"],
        "-lbox2d",
        "int(box2d.B2World(box2d.B2Vec2(3, -4)).get_gravity().length())",
        "(int) new box2d.B2World(new box2d.B2Vec2(3, -4)).getGravity().length()",
        "new Box2d.B2World(new Box2d.B2Vec2(3, -4)).GetGravity().Length()",
        "5",
    ),
    # WGS 84's quarter meridian is 10,001,965.729 m.
    "geographic": Library(
        "GeographicLib",
        ["GeographicLib/*.hpp"],
        "-lGeographicLib",
        "int(geographic.Ellipsoid.wgs84().quarter_meridian())",
        "(int) geographic.Ellipsoid.wgs84().quarterMeridian()",
        "(int)Geographic.Ellipsoid.Wgs84().QuarterMeridian()",
        "10001965",
    ),
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_draft_packs_and_runs_unedited(ferrule, consumer, tmp_path, name):
    library = LIBRARIES[name]
    headers = [path for pattern in library.headers for path in sorted(INCLUDE.glob(pattern))]
    names = ["--namespace", library.namespace, "--name", name, "-o", f"{name}.cpp"]
    output = ferrule("draft", *headers, *names, *library.flags.split(), cwd=tmp_path)
    assert "It compiles, links and loads." in output
    print(output[output.index("Bound ") :])

    pack = shlex.split(re.search(r"^  ferrule (pack .*)", output, re.MULTILINE)[1])
    # Optimising a thousand functions would take most of the test's time.
    ferrule(*pack, *["--"] * ("--" not in pack), "-O0", cwd=tmp_path)
    dist = tmp_path / "dist"
    assert [
        consumer.python(dist, [name], f"import {name}; print({library.python})"),
        consumer.java(dist, [f"{name}:{name}:0.1.0"], f"System.out.println({library.java});"),
        consumer.csharp(dist, [f"{name.title()}:0.1.0"], f"Console.WriteLine({library.csharp});"),
    ] == [library.printed] * 3
