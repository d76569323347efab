"""The cache of compiled objects, and the threads that fill it."""

import threading
from concurrent.futures import CancelledError

import pytest
from ferrule_generator.native import objects
from ferrule_generator.native.recipes import Recipe
from ferrule_generator.native.toolchains import Host
from ferrule_generator.support import parallel

RECIPE = {"recipe_standard": ["17"], "recipe_groups": ["all"], "recipe_all_sources": ["*.cpp"]}
FILES = {
    "a/one.cpp": b'#include "../b/direct.h"\n#if __has_include(<later.h>)\nint later;\n#endif\n',
    "b/direct.h": b" #  include <lib/indirect.h>\n",
    "include/lib/indirect.h": b"",
    "two.cpp": b'#include "other.h"\n',
    "other.h": b"",
    "three.cpp": b'#define NAME "other.h"\n#include NAME\n',
}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("include/lib/indirect.h", "a/one.cpp"),
        ("include/later.h", "a/one.cpp"),
        ("other.h", "two.cpp"),
        ("two.cpp", "two.cpp"),
    ],
)
def test_only_what_may_include_a_changed_file_is_compiled(tmp_path, monkeypatch, changed, expected):
    monkeypatch.setenv("FERRULE_CACHE", str(tmp_path / "cache"))

    def compiled(files, work):
        seen = set()

        class Counting(Host):
            def compile(self, arguments, failure, **options):
                seen.add(arguments[arguments.index("-c") + 1])
                return super().compile(arguments, failure, **options)

        sources = [name for name in files if name.endswith(".cpp")]
        objects.compile_all(Counting(), Recipe(RECIPE), files, sources, tmp_path / work, int)
        return seen

    assert len(compiled(FILES, "first")) == 3
    # A macro could name any file.
    assert compiled(FILES | {changed: b"int changed;"}, "second") == {expected, "three.cpp"}


def test_a_failure_stops_the_other_work_and_is_the_one_reported():
    started = threading.Event()

    def work(number):
        if number:
            started.wait()
            raise KeyError(number)
        with pytest.raises(CancelledError):
            while True:
                parallel.each(lambda _: started.set(), [None])
        raise CancelledError

    with pytest.raises(KeyError):
        parallel.each(work, [0, 1])
