"""Two packages that were made with different versions of the runtime work together."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ANSWER = Path(__file__).parent / "sources/answer.c"
ORDERS = [("one", "two"), ("two", "one")]


@pytest.fixture(scope="module")
def dist(ferrule, tmp_path_factory):
    """`one` comes with this runtime, and `two` with the same code under a later version number."""
    folder = tmp_path_factory.mktemp("versions")
    later = folder / "site/ferrule-99.0.0.dist-info"
    later.mkdir(parents=True)
    (later / "METADATA").write_text("Name: ferrule\nVersion: 99.0.0\nSummary: A later one.\n")
    (folder / "vendor.c").write_text("int vendor_answer(void) { return 42; }\n")
    for name, env in (("one", {}), ("two", {"PYTHONPATH": str(later.parent)})):
        ferrule("pack", ANSWER, "vendor.c", f'-DNAME="{name}"', cwd=folder, env=env)
    for pattern in ("ferrule-*.whl", "ferrule-[0-9]*.pom", "Ferrule.[0-9]*.nupkg"):
        assert len(list((folder / "dist").rglob(pattern))) == 2
    return folder / "dist"


@pytest.mark.parametrize("names", ORDERS)
def test_python(consumer, dist, names):
    program = f"import {', '.join(names)}; print(one.answer() + two.answer())"
    assert consumer.python(dist, names, program) == "84"


@pytest.mark.parametrize("names", ORDERS)
def test_java(consumer, dist, names):
    calls = " + ".join(f"{name}.{name.title()}Module.answer()" for name in names)
    packages = [f"{name}:{name}:0.1.0" for name in names]
    assert consumer.java(dist, packages, f"System.out.println({calls});") == "84"


@pytest.mark.parametrize("names", ORDERS)
def test_csharp(consumer, dist, names):
    calls = " + ".join(f"{name.title()}.{name.title()}Module.Answer()" for name in names)
    packages = [f"{name.title()}:0.1.0" for name in names]
    assert consumer.csharp(dist, packages, f"Console.WriteLine({calls});") == "84"
