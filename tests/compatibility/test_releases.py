"""What each release froze still builds and runs. No file in releases/ is changed to pass these."""

import shutil
import sys

import pytest
from current import PREFIX, run
from release import Release, releases


@pytest.fixture(scope="module", params=releases(), ids=lambda folder: folder.name)
def release(request, build, tmp_path_factory):
    return Release(request.param, build, tmp_path_factory.mktemp("release"))


@pytest.mark.parametrize("language", ["c", "python", "java", "csharp"])
def test_the_old_program_runs_and_reads_what_was_stored(release, language):
    assert getattr(release, language)() == "passed\n"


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


@pytest.mark.parametrize(("compiler", "source"), [("cc", "client.c"), ("c++", "sampler.cpp")])
def test_the_old_source_compiles_with_the_current_headers(release, compiler, source):
    run(compiler, "-fsyntax-only", f"-I{PREFIX / 'include'}", release.programs / source)


def test_the_saved_signature_still_describes_the_module(release, ferrule):
    saved = release.frozen / "samples/signature.json"
    ferrule("diff", saved, release.library)
    ferrule("diff", release.library, saved)


def test_the_config_file_is_understood(release, ferrule, tmp_path):
    config = shutil.copy(release.programs / "ferrule.toml", release.folder / "config.toml")
    options = ["--config", config, "--lang", "java", "-o", tmp_path]
    ferrule("gen", release.frozen / "samples/signature.json", *options)
    assert (tmp_path / "org/example/sampler/Functions.java").exists()


def test_the_kconfig_file_selects_the_same_operators(release, tmp_path):
    configure = PREFIX / "share/ferrule/onnx/tools/configure.py"
    run(sys.executable, configure, tmp_path, "--config", release.frozen / "samples/onnx.config")
    table = (tmp_path / "registry_table.cpp").read_text()
    assert [name for name in ("Add", "Conv", "Mul") if f"operator_{name}(" in table] == [
        "Add",
        "Mul",
    ]
