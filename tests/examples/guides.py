"""Follows a guide of the manual as its reader would.

A block that comes after a file's name and a colon is saved as that file. An `sh` block is run, and
a `text` block right after it is the end of what it prints.
"""

import re
import shlex
import subprocess
from pathlib import Path

_BLOCK = re.compile(
    r"(?:`(?P<file>[\w./]+)`:\n\n)?^```(?P<language>\w+)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
_NEXT = "-- the next step --\n"


class Guide:
    def __init__(self, text):
        #: Each step's shell commands, and the output that the page shows.
        self.steps = []
        #: The blocks that are neither saved nor run.
        self.unused = []
        for block in _BLOCK.finditer(text):
            file, language, code, output = block.groups("")
            if language == "sh":
                self.steps.append((code, output))
            elif file:
                save = f"mkdir -p {Path(file).parent}\nprintf %s {shlex.quote(code)} > {file}\n"
                self.steps.append((save, output))
            else:
                self.unused.append(code)

    def follow(self, folder, env, part=slice(None)):
        """Takes the steps in one shell."""
        steps = self.steps[part]
        # NuGet keeps the first copy of a version, and dotnet's servers would outlive the test.
        env = {**env, "NUGET_PACKAGES": str(folder / ".nuget")}
        env |= {"MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false"}
        script = f"printf %s '{_NEXT}'\n".join(commands for commands, _ in steps)
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        for (commands, shown), printed in zip(steps, done.stdout.split(_NEXT), strict=True):
            assert f"\n{printed}".endswith(f"\n{shown}") or not shown, commands + printed


def guide(name):
    return Guide((Path(__file__).parents[2] / "docs/guides" / name).read_text(encoding="utf-8"))
