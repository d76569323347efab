"""Copies examples out of the checkout, and runs the commands of their READMEs."""

import importlib
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LEFTOVERS = shutil.ignore_patterns("bin", "build", "dist", "obj", "target", "venv")


class Example:
    """A copy of an example, in `folder`. `commands` has its README's sh blocks, in order."""

    def __init__(self, source, parent, run):
        self.folder = shutil.copytree(source, parent / source.name, ignore=LEFTOVERS)
        readme = self.folder / "README.md"
        text = readme.read_text(encoding="utf-8") if readme.exists() else ""
        self.commands = re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        self._run = run
        self._env = {
            **os.environ,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "LC_ALL": "C.UTF-8",
            # NuGet keeps the first copy that it sees of a version.
            "NUGET_PACKAGES": str(parent / "nuget"),
            # No build server may outlive the test.
            "MSBUILDDISABLENODEREUSE": "1",
            "UseSharedCompilation": "false",
        }

    def shell(self, script, env=None, **options):
        """Runs commands in the folder, and gives their output. Each must succeed."""
        bash = ["bash", "-e", "-o", "pipefail", "-c", script]
        return self._run(*bash, cwd=self.folder, env={**self._env, **(env or {})}, **options)

    def import_wheel(self, name):
        """Imports a package from its wheel in dist/python, into this process."""
        (wheel,) = (self.folder / "dist/python").glob(f"{name}-*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(self.folder.parent / "site")
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(self.folder.parent / "site")
            return importlib.import_module(name)


@pytest.fixture(scope="session")
def example(run, tmp_path_factory):
    """Gives a new Example by its name, from examples/ or from another folder."""
    return lambda name, root=EXAMPLES: Example(root / name, tmp_path_factory.mktemp(name), run)
