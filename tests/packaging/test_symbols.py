"""What is stripped from a library is saved, and gdb finds it."""

import io
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

ANSWER = Path(__file__).parent / "sources/answer.c"
CRASH = "volatile int* nowhere;\nint vendor_answer(void) {\n  return *nowhere;\n}\n"


def pack(ferrule, folder, *options):
    """Gives the module's file, from its unpacked wheel."""
    folder.mkdir(exist_ok=True)
    (folder / "crash.c").write_text(CRASH)
    ferrule("pack", ANSWER, "crash.c", "--lang=python", *options, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("dist/python/answer-*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    library = folder / "site/answer/libanswer.so"
    sections = ELFFile(io.BytesIO(library.read_bytes())).iter_sections()
    assert not [each.name for each in sections if each.name.startswith((".debug", ".symtab"))]
    return library


def gdb(run, folder, *arguments):
    options = ["-nx", "-batch", "-iex", "set debuginfod enabled off"]
    return run(
        "gdb", *options, "-iex", "set debug-file-directory dist/symbols", *arguments, cwd=folder
    )


def test_each_library_is_saved_under_its_build_id(ferrule, tmp_path):
    library = ELFFile(io.BytesIO(pack(ferrule, tmp_path, "--symbols").read_bytes()))
    (note,) = library.get_section_by_name(".note.gnu.build-id").iter_notes()
    saved = tmp_path / f"dist/symbols/.build-id/{note['n_desc'][:2]}/{note['n_desc'][2:]}.debug"
    assert ELFFile(io.BytesIO(saved.read_bytes())).has_section(".debug_line")


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--target=linux-x64"]])
def test_gdb_names_the_line_of_a_crash(ferrule, run, tmp_path, options):
    pack(ferrule, tmp_path, "--standalone", *options)
    program = "import sys; sys.path.insert(0, 'site'); import answer; answer.answer()"
    output = gdb(run, tmp_path, "-ex=run", "-ex=backtrace", "--args", sys.executable, "-c", program)
    assert re.search(r"#0 .*vendor_answer \(\) at \S*crash.c:3", output)


@pytest.mark.full
def test_another_processors_library_needs_no_binutils_and_has_the_same_id_anywhere(
    ferrule, run, tmp_path
):
    def bare(*arguments, **options):
        return ferrule(*arguments, env={"PATH": str(tmp_path / "bin")}, **options)

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ldd").symlink_to(shutil.which("ldd"))
    options = ["--symbols", "--target=linux-arm64"]
    first, second = (pack(bare, tmp_path / name, *options) for name in ("first", "the second"))
    assert first.read_bytes() == second.read_bytes()
    output = gdb(run, tmp_path / "first", "-ex=info line vendor_answer", first)
    assert re.search(r'Line \d of "\S*crash.c"', output)
