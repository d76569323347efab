"""What each release froze still builds and runs. No file in releases/ is changed to pass these."""

import functools
import sys

import pytest
from current import PREFIX, run
from release import PACKAGES, Release, releases


@pytest.fixture(scope="module")
def built(build, tmp_path_factory):
    return functools.cache(
        lambda frozen: Release(frozen, build, tmp_path_factory.mktemp("release"))
    )


@pytest.fixture(params=releases(), ids=lambda folder: folder.name)
def release(request, built):
    return built(request.param)


def since(program):
    """Runs a test on the releases that have a program."""
    return pytest.mark.parametrize(
        "release", releases(program), indirect=True, ids=lambda f: f.name
    )


@pytest.mark.parametrize("language", ["c", "python", "java", "csharp"])
def test_the_old_program_runs_and_reads_what_was_stored(release, language):
    assert getattr(release, language)() == "passed\n"


@since("client.cpp")
def test_the_old_cpp_program_runs_and_reads_what_was_stored(release):
    assert release.cpp() == "passed\n"


@pytest.mark.full
@since("standalone.toml")
@pytest.mark.parametrize("language", ["python", "java"])
def test_a_new_standalone_package_reads_what_an_old_one_stored(release, language):
    assert getattr(release, f"standalone_{language}")() == "passed\n"


@pytest.mark.full
@since("standalone.toml")
@pytest.mark.parametrize("language", PACKAGES)
def test_a_standalone_packages_runtime_keeps_its_name(release, language):
    saved = (release.frozen / f"samples/standalone-{language}.txt").read_text()
    assert saved and release.private_runtime(language) == saved


@pytest.mark.parametrize("language", ["c", "python", "java"])
def test_a_sample_that_reads_differently_is_noticed(release, language):
    sample = release.folder / "array.bin"
    stored = sample.read_bytes()
    sample.write_bytes(stored[:-4] + bytes(4))
    try:
        with pytest.raises(RuntimeError, match=r"array\.bin|array\.tolist|expected 5"):
            getattr(release, language)()
    finally:
        sample.write_bytes(stored)


@pytest.mark.parametrize(("compiler", "sources"), [("cc", "*.c"), ("c++", "*.cpp")])
def test_the_old_source_compiles_with_the_current_headers(release, compiler, sources):
    run(compiler, "-fsyntax-only", f"-I{PREFIX / 'include'}", *release.programs.glob(sources))


def test_the_saved_signature_still_describes_the_module(release, ferrule):
    for name, library in release.libraries.items():
        ferrule("diff", release.signature(name), library)
        ferrule("diff", library, release.signature(name))


def test_the_config_file_is_understood(release, ferrule, tmp_path):
    options = ["--config", release.config("ferrule"), "--lang", "java", "-o", tmp_path]
    ferrule("gen", release.signature("sampler"), *options)
    assert (tmp_path / "org/example/sampler/Functions.java").exists()


def test_the_kconfig_file_selects_the_same_operators(release, tmp_path):
    configure = PREFIX / "share/ferrule/onnx/tools/configure.py"
    run(sys.executable, configure, tmp_path, "--config", release.frozen / "samples/onnx.config")
    table = (tmp_path / "registry_table.cpp").read_text()
    assert [name for name in ("Add", "Conv", "Mul") if f"operator_{name}(" in table] == [
        "Add",
        "Mul",
    ]
