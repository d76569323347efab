"""A module's own shared libraries travel with it."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

ANSWER = Path(__file__).parent / "sources/answer.c"


@pytest.fixture
def pack_two(ferrule, run, tmp_path):
    """Packs `one` and `two`, over different builds of libvendor.so.1, which needs libbase.so."""

    def pack(languages):
        for name, value in (("one", 1), ("two", 2)):
            folder = tmp_path / name
            folder.mkdir()
            (folder / "base.c").write_text(f"int base(void) {{ return {value}; }}")
            (folder / "vendor.c").write_text(
                "int base(void); int vendor_answer(void) { return base(); }"
            )
            run("cc", "-shared", "-fPIC", "base.c", "-o", "libbase.so", cwd=folder)
            link = ["-L.", "-lbase", f"-Wl,-rpath,{folder}", "-Wl,-soname,libvendor.so.1"]
            run("cc", "-shared", "-fPIC", "vendor.c", *link, "-o", "libvendor.so.1", cwd=folder)
            (folder / "libvendor.so").symlink_to("libvendor.so.1")
            options = [f'-DNAME="{name}"', "-L", name, "-lvendor", "--lang", languages]
            assert "Bundling libbase-" in ferrule("pack", ANSWER, *options, cwd=tmp_path)
            shutil.rmtree(folder)
        return tmp_path / "dist"

    return pack


def test_two_versions_of_a_library_coexist_in_python(pack_two, consumer, tmp_path):
    dist = pack_two("python")
    program = "import one, two; print(one.answer(), two.answer())"
    assert consumer.python(dist, ["one", "two"], program) == "1 2"
    with zipfile.ZipFile(next(dist.rglob("one-*.whl"))) as wheel:
        assert not any(bytes(tmp_path) in wheel.read(name) for name in wheel.namelist())


@pytest.mark.full
def test_two_versions_of_a_library_coexist_in_java(pack_two, consumer):
    statements = 'System.out.println(one.OneModule.answer() + " " + two.TwoModule.answer());'
    assert consumer.java(pack_two("java"), ["one:one:0.1.0", "two:two:0.1.0"], statements) == "1 2"


@pytest.mark.full
def test_two_versions_of_a_library_coexist_in_csharp(pack_two, consumer):
    statements = 'Console.WriteLine($"{One.OneModule.Answer()} {Two.TwoModule.Answer()}");'
    assert consumer.csharp(pack_two("csharp"), ["One:0.1.0", "Two:0.1.0"], statements) == "1 2"


def test_a_library_that_cannot_travel_is_named_at_pack_time(ferrule, run, tmp_path):
    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 1; }")
    run("cc", "-shared", "-fPIC", "vendor.c", "-o", "libjvm.so", cwd=tmp_path)
    ferrule("build", ANSWER, "-L.", "-ljvm", "-o", "m.so", cwd=tmp_path)
    pack = ["pack", "m.so", "--lang", "python"]
    assert "cannot bundle libjvm.so" in ferrule(*pack, cwd=tmp_path, status=1)
    (tmp_path / "libjvm.so").unlink()
    assert "libjvm.so" in ferrule(*pack, cwd=tmp_path, status=1)
    assert not (tmp_path / "dist").exists()


def test_a_library_that_the_linker_finds_by_itself_is_bundled(ferrule, run, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 1; }")
    run("cc", "-shared", "-fPIC", "vendor.c", "-o", "lib/libvendor.so", cwd=tmp_path)
    pack = ["pack", ANSWER, "-lvendor", "--lang=python"]
    assert "Bundling libvendor-" in ferrule(*pack, cwd=tmp_path, env={"LIBRARY_PATH": "lib"})
    output = ferrule(*pack, "--", "-Llib", cwd=tmp_path, status=1)
    assert "error: cannot load libanswer.so: it lacks a dependency: libvendor.so" in output
    assert "build with -L" in output


@pytest.mark.full
@pytest.mark.parametrize("imports", ["torch, answer", "answer, torch"])
def test_an_openmp_module_works_beside_torch(ferrule, run, tmp_path, imports):
    (tmp_path / "vendor.c").write_text(
        "int vendor_answer(void) {\n  int threads = 0;\n"
        "#pragma omp parallel num_threads(3) reduction(+ : threads)\n"
        "  threads += 1;\n  return threads;\n}\n"
    )
    output = ferrule("pack", ANSWER, "vendor.c", "--lang=python", "--", "-fopenmp", cwd=tmp_path)
    assert "omp-" in output
    with zipfile.ZipFile(next(tmp_path.rglob("answer-*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    program = f"import {imports}; print(int(torch.ones(1 << 20).sum()), answer.answer())"
    assert run(sys.executable, "-c", program, cwd=tmp_path).split() == ["1048576", "3"]
