"""Choosing operators with Kconfig, and what is built from the choice."""

import contextlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import ferrule
import numpy as np
import onnx
import pytest
import registrations
from ferrule_generator.loading.onnx import select
from ferrule_generator.support.errors import UserError
from operators import by_onnxruntime, floats
from small_models import convolutional, parse

PREFIX = Path(ferrule.__file__).parent
CONFIGURE = [sys.executable, "-B", registrations.ROOT / "tools" / "configure.py"]


def saved(folder, *models):
    paths = [folder / f"{index}.onnx" for index in range(len(models))]
    for model, path in zip(models, paths, strict=True):
        onnx.save(model, path)
    return paths


def configure(folder, text):
    (folder / "onnx.config").write_bytes(text if isinstance(text, bytes) else text.encode())
    command = [*CONFIGURE, folder, "--config", folder / "onnx.config"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def operators_with(folder, text):
    assert configure(folder, text).stderr == ""
    return set(
        re.findall(
            r'"([\w.:]+)", (?:operator|nullptr, rewrite)_',
            (folder / "registry_table.cpp").read_text(),
        )
    )


def stripped_size(library, folder):
    subprocess.run(["strip", "-o", folder / "stripped.so", library], check=True)
    return (folder / "stripped.so").stat().st_size


def test_select_covers_subgraphs_functions_dtypes_and_opsets(tmp_path):
    first = """
        g (bool c, int8[1] x) => (y) {
            y = If(c) <then_branch = t () => (r) { r = local.F(x) },
                       else_branch = e () => (r) { r = com.example.Mine(x) }>
        }
        <domain: "local", opset_import: ["" : 13]> F (a) => (b) { b = Cast <to = 11> (a) }"""
    second = "g (float[1] x) => (y) { y = Relu(x) }"
    text = select(saved(tmp_path, parse(first, 13), parse(second, 9)))
    assert [line.removeprefix("CONFIG_ONNX_") for line in text.splitlines()[1:]] == [
        *("EVERYTHING=n", "DOMAIN_DEFAULT=y", "DOMAIN_ML=n", "DTYPE_FLOAT64=y", "DTYPE_INT8=y"),
        *("FORMAT=1", "OPSET_MAX=13", "OPSET_MIN=9", "OP_CAST=y", "OP_IF=y", "OP_RELU=y"),
    ]
    assert operators_with(tmp_path, text) == {"Cast", "If", "Relu"}
    assert "ops/ml/tree" not in (tmp_path / "sources.txt").read_text()


def test_select_covers_what_an_operator_is_rewritten_to(tmp_path):
    model = parse("g (float[1] x) => (y) { y = com.microsoft.BiasGelu(x, x) }", 13)
    model.opset_import.add(domain="com.microsoft", version=1)
    text = select(saved(tmp_path, model))
    assert {"CONFIG_ONNX_DOMAIN_MICROSOFT=y", "CONFIG_ONNX_OPSET_MAX=23"} <= set(text.split())
    assert operators_with(tmp_path, text) == {"Add", "Gelu", "com.microsoft::BiasGelu"}


def test_select_refuses_what_no_build_can_run(tmp_path):
    with pytest.raises(UserError, match="Frobnicate"):
        select(saved(tmp_path, parse("g (float[1] x) => (y) { y = Frobnicate(x) }")))


def test_switching_off_a_domain_switches_off_its_operators(tmp_path):
    chosen = operators_with(tmp_path, "CONFIG_ONNX_DOMAIN_DEFAULT=n\nCONFIG_ONNX_OP_RELU=y\n")
    assert len(chosen) == 19
    assert {"ZipMap", "TreeEnsemble"} <= chosen


def test_an_opset_limit_switches_off_later_operators(tmp_path):
    chosen = operators_with(tmp_path, "CONFIG_ONNX_OPSET_MAX=19\n")
    assert "LayerNormalization" in chosen
    assert "Gelu" not in chosen


@pytest.mark.parametrize(
    "line",
    ["CONFIG_ONNX_OP_RELLU=y", "CONFIG_ONNX_OPSET_MIN=3", "CONFIG_ONNX_FORMAT=2", "nonsense"],
)
def test_a_mistake_in_the_file_stops_the_build(tmp_path, line):
    done = configure(tmp_path, line + "\n")
    assert done.returncode == 1
    assert line.removeprefix("CONFIG_").split("=")[0] in done.stderr
    assert not re.search("warning|ignor|falling back", done.stderr)


CHOICE = "# CONFIG_ONNX_EVERYTHING is not set\nCONFIG_ONNX_OP_RELU=y\n# Für später\n"


@pytest.mark.parametrize(
    "saved",
    [
        CHOICE.replace("\n", "\r\n").encode("utf-8-sig"),
        CHOICE.replace("\n", "\r").encode("cp1252"),
        ("  " + CHOICE.replace("\n", "\u00a0\n\t").replace("=", " = ")).encode(),
    ],
)
def test_a_file_is_read_as_editors_save_it(tmp_path, saved):
    assert operators_with(tmp_path, saved) == {"Relu"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_file_in_utf16_is_told_so(tmp_path, encoding):
    done = configure(tmp_path, CHOICE.encode(encoding))
    assert done.returncode == 1
    assert done.stderr.endswith("onnx.config is UTF-16, or is not text: save it as UTF-8\n")


def test_a_pass_of_another_release_is_ignored(tmp_path):
    assert "Relu" in operators_with(tmp_path, "CONFIG_ONNX_PASS_OF_OLD=n\n")


def test_menuconfig_edits_the_file(tmp_path):
    config = tmp_path / "onnx.config"
    config.write_text("# Für später\n", encoding="cp1252")
    keyboard, terminal = pty.openpty()
    command = [*CONFIGURE, tmp_path, "--config", config, "--menu"]
    environment = {**os.environ, "TERM": "vt100"}
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=environment) as menu:
        os.close(terminal)
        screen = b""
        while b"ONNX plug-in" not in screen:
            screen += os.read(keyboard, 4096)
        os.write(keyboard, b"j Qy")  # Toggle the second option, quit, and agree to save.
        with contextlib.suppress(OSError):
            while os.read(keyboard, 4096):
                pass
    os.close(keyboard)
    assert menu.returncode == 0
    assert "# CONFIG_ONNX_EVERYTHING is not set" in config.read_text()
    assert operators_with(tmp_path, config.read_text()) == set()


def test_size_of_the_full_plugin(tmp_path):
    assert stripped_size(PREFIX / "lib" / "libferrule_onnx.so", tmp_path) <= 2_500_000


@pytest.fixture(scope="module")
def selected(tmp_path_factory):
    """The folder of a build for the convolutional network: its plug-in, and a static program."""
    folder = tmp_path_factory.mktemp("selected")
    (folder / "onnx.config").write_text(select(saved(folder, convolutional())))
    options = [
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_PREFIX_PATH={PREFIX}",
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-DFERRULE_ONNX_CONFIG={folder / 'onnx.config'}",
    ]
    source = Path(__file__).parent / "native"
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder


@pytest.mark.full
def test_selected_plugin_is_small_and_right(selected):
    library = selected / "onnx" / "libferrule_onnx.so"
    assert stripped_size(library, selected) <= 500_000
    model = ferrule.load(library)["load"](str(selected / "0.onnx"))
    image = floats(3, 1, 8, 8)
    [expected] = by_onnxruntime(convolutional(), {"image": image})
    np.testing.assert_allclose(np.asarray(model.run(image)["scores"]), expected, atol=1e-5)


@pytest.mark.full
@pytest.mark.parametrize(
    ("graph", "opset", "option"),
    [
        ("(float[1] x) => (y) { y = Sin(x) }", 18, "CONFIG_ONNX_OP_SIN"),
        ("(float[1] x) => (y) { y = ai.onnx.ml.Binarizer(x) }", 18, "CONFIG_ONNX_DOMAIN_ML"),
        ("(float[1] x) => (y) { y = com.microsoft.Gelu(x) }", 18, "CONFIG_ONNX_OP_MICROSOFT_GELU"),
        ("(double[1] x) => (y) { y = Relu(x) }", 18, "CONFIG_ONNX_DTYPE_FLOAT64"),
        ("(float[1] x) => (y) { y = Relu(x) }", 19, "CONFIG_ONNX_OPSET_MAX"),
        ("(float[1] x) => (y) { y = Softmax(x) }", 11, "CONFIG_ONNX_OPSET_MIN"),
    ],
)
def test_what_is_left_out_names_its_option(selected, graph, opset, option):
    plugin = ferrule.load(selected / "onnx" / "libferrule_onnx.so")
    with pytest.raises(ferrule.Error, match=option):
        plugin["load_bytes"](parse(f"g {graph}", opset).SerializeToString())


@pytest.mark.full
def test_a_plugin_without_eager_operators_has_an_empty_module_of_them(selected):
    library = selected / "onnx" / "libferrule_onnx.so"
    assert '"functions":[]' in ferrule.load(library)["ops"]().signature.replace(" ", "")
    command = [sys.executable, "-m", "ferrule_generator", "gen", library, "--lang", "python"]
    subprocess.run([*command, "--operators", "-o", selected / "ops"], check=True)


@pytest.mark.full
def test_static_program_needs_no_dlopen(selected):
    program = selected / "consumer"
    assert not re.search(
        "dlopen|ferrule", subprocess.check_output(["nm", "-Du", program], text=True)
    )
    output = subprocess.check_output([program, selected / "0.onnx", "image"], text=True)
    [scores] = by_onnxruntime(convolutional(), {"image": np.ones((1, 1, 8, 8), np.float32)})
    assert float(output.split()[-1]) == pytest.approx(scores[0, 0], rel=1e-4)
