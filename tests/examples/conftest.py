"""Copies examples out of the checkout, and runs the commands of their READMEs."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LEFTOVERS = shutil.ignore_patterns("bin", "build", "dist", "obj", "target", "venv")


class Example:
    """A copy of an example, in `folder`. `commands` has its README's sh blocks, in order."""

    def __init__(self, name, parent, run, env):
        self.folder = shutil.copytree(EXAMPLES / name, parent / name, ignore=LEFTOVERS)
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
            **env,
        }

    def shell(self, script, env=None, **options):
        """Runs commands in the folder, and gives their output. Each must succeed."""
        bash = ["bash", "-e", "-o", "pipefail", "-c", script]
        return self._run(*bash, cwd=self.folder, env={**self._env, **(env or {})}, **options)


@pytest.fixture(scope="session")
def example(run, tmp_path_factory, pytestconfig):
    """Gives a new Example by its name."""
    env = {"FERRULE_CACHE": str(pytestconfig.cache.mkdir("ferrule"))}
    return lambda name: Example(name, tmp_path_factory.mktemp(name), run, env)
