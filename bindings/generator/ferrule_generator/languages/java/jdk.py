"""Finds a JDK, and compiles and documents Java sources with it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...support import tools
from ...support.errors import UserError
from ...support.files import Files, read_tree, scratch, write_tree

RELEASE = 17
_ADVICE = f"install a JDK, version {RELEASE} or later, and put it on the PATH or in JAVA_HOME"
# These programs end before the optimising compiler would pay off.
_QUICK_START = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


@dataclass(frozen=True)
class Jdk:
    """A JDK that is new enough."""

    home: Path
    version: str

    @classmethod
    def find(cls) -> Jdk:
        """The JDK in JAVA_HOME, else the one on the PATH."""
        home = os.environ.get("JAVA_HOME")
        javac = tools.find("javac", home and Path(home, "bin"))
        if not javac:
            raise UserError(f"no JDK was found; {_ADVICE}")
        # The one on the PATH may be a version manager's script, so it is asked where it lives.
        output = tools.run([javac, "-J-XshowSettings:properties", "-version"], f"{javac} failed")
        found = dict(re.findall(r"^\s*(java\.home|java\.version) = (.*)$", output, re.MULTILINE))
        version = found.get("java.version", "")
        major = re.match(r"\d+", version)
        if not major or int(major[0]) < RELEASE:
            raise UserError(f"{javac} is version {version or 'unknown'}; {_ADVICE}")
        return cls(Path(found["java.home"]), version)

    def compile(self, sources: Files, jars: Sequence[bytes]) -> Files:
        """The class files, which keep their parameters' names."""
        return self._run("javac", sources, list(sources), jars, "-parameters", "-g", "-proc:none")

    def document(self, sources: Files, jars: Sequence[bytes]) -> Files:
        """The Javadoc pages, which leave out the packages called `internal`."""
        options = ["-quiet", "-notimestamp", "-Xdoclint:none", "-docencoding", "UTF-8"]
        shown = [name for name in sources if "/internal/" not in name] or list(sources)
        options += ("--source-path", "src", "-J-Duser.language=en")
        return self._run("javadoc", sources, shown, jars, *options)

    def _run(
        self, tool: str, sources: Files, given: Sequence[str], jars: Sequence[bytes], *options: str
    ) -> Files:
        libraries = {f"lib/{number}.jar": jar for number, jar in enumerate(jars)}
        names = sorted(f"src/{name}" for name in given if name.endswith(".java"))
        path_option = "--module-path" if "module-info.java" in sources else "--class-path"
        with scratch() as work:
            write_tree(work, libraries)
            write_tree(work / "src", sources)
            command = [
                str(self.home / "bin" / tool),
                *_QUICK_START,
                *("--release", str(RELEASE), "-encoding", "UTF-8", "-d", "out"),
                *(path_option, os.pathsep.join(libraries) or "lib"),
                *options,
                *names,
            ]
            # The JDK reads file names in the locale's encoding.
            tools.run(command, f"{tool} failed", cwd=work, env={"LC_ALL": "C.UTF-8"})
            return read_tree(work / "out")
