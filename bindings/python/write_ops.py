"""Generates `ferrule.ops` for the ONNX plug-in in an installed `ferrule` folder.

The install step runs it, since a build's operators are known only once it is built.
"""

import importlib.util
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(prefix: Path) -> None:
    """Writes the package `ops` into `prefix`."""
    # The native half is in the prefix, which need not have the Python half yet.
    source = HERE / "ferrule"
    spec = importlib.util.spec_from_file_location(
        "ferrule", source / "__init__.py", submodule_search_locations=[str(prefix), str(source)]
    )
    assert spec is not None and spec.loader is not None
    ferrule = sys.modules["ferrule"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(ferrule)
    sys.path.insert(0, str(HERE.parent / "generator"))
    from ferrule_generator.languages import LANGUAGES, name_operators
    from ferrule_generator.signature import reader

    operators = ferrule._module.onnx_plugin().ops()
    python = LANGUAGES["python"]
    package = name_operators(reader.parse(operators.signature), python, "0")
    (prefix / "ops").mkdir(exist_ok=True)
    for name, text in python.generate(package).items():
        if not name.endswith("py.typed"):
            (prefix / "ops" / Path(name).name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
