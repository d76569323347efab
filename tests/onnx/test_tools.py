"""The scripts beside the plug-in's sources, and the files that they keep up to date."""

import ast
import subprocess
import sys

import operator_table
import pytest
import registrations
import schemas
from small_models import plugin

TOOLS = registrations.ROOT / "tools"


def scaffold(root, name):
    command = [sys.executable, "-B", TOOLS / "new_operator.py", name, "--root", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_schema_table_is_that_of_the_installed_onnx():
    assert schemas.TABLE.read_text() == schemas.render(), "run core/onnx/tools/schemas.py"


def test_operator_page_is_up_to_date():
    page = operator_table.PAGE.read_text(encoding="utf-8")
    assert page == operator_table.render(), "run core/onnx/tools/operator_table.py"


def test_the_plugin_has_what_the_sources_register():
    assert plugin().experimental_operators() == [op.name for op in registrations.scan().operators]


def test_scaffold_compiles_and_registers(tmp_path):
    assert scaffold(tmp_path, "LSTM").returncode == 0
    [op] = registrations.scan(tmp_path / "core" / "onnx").operators
    assert op.name == "LSTM"
    assert 'node.get_string("direction", "forward")' in op.source.read_text()
    assert (
        ast.parse((tmp_path / "tests/onnx/test_ops_lstm.py").read_text()).body[-1].name
        == "test_lstm"
    )
    subprocess.run([sys.executable, "-B", TOOLS / "configure.py", tmp_path], check=True)
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(
        ["c++", *flags, f"-I{registrations.ROOT}", f"-I{tmp_path}", op.source], check=True
    )


@pytest.mark.parametrize(
    "existing", ["core/onnx/ops/elementwise/selu.cpp", "tests/onnx/test_ops_selu.py"]
)
def test_scaffold_never_overwrites(tmp_path, existing):
    path = tmp_path / existing
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert "exists" in scaffold(tmp_path, "Selu").stderr
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["mine"]


def test_scaffold_refuses_unknown_and_registered_operators(tmp_path):
    assert "ONNX has no operator Frobnicate" in scaffold(tmp_path, "Frobnicate").stderr
    assert scaffold(tmp_path, "Selu").returncode == 0
    assert "already registers Selu" in scaffold(tmp_path, "Selu").stderr
