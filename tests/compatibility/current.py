"""The current build, as its users get it, and the compilers that build programs against it."""

import functools
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import ferrule
import onnx

HERE = Path(__file__).parent
PREFIX = Path(ferrule.__file__).parent
JAVA = ("java", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED")
MODEL = '<ir_version: 10, opset_import: ["" : 21]> g (float x) => (float y) { y = Abs(x) }'


def run(*command, **options):
    """A program's output. It must succeed."""
    words = [str(each) for each in command]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def command(*arguments, **options):
    """Runs `ferrule`."""
    return run(sys.executable, "-m", "ferrule_generator", *arguments, **options)


def save_model(text, path):
    onnx.save(onnx.parser.parse_model(text), path)


class Build:
    """Makes each thing in `folder` when it is first needed. `command` runs `ferrule`."""

    def __init__(self, folder, command=command):
        self.folder = folder
        self.command = command

    def _pack(self, language):
        """A model's package brings the runtime and the plug-in with it."""
        save_model(MODEL, self.folder / "any.onnx")
        self.command("pack", "any.onnx", "--lang", language, cwd=self.folder)
        return self.folder / "dist"

    @functools.cached_property
    def jars(self):
        found = self._pack("java").glob("maven/dev/ferrule/*/*/*.jar")
        return sorted(jar for jar in found if not jar.stem.endswith(("-sources", "-javadoc")))

    @functools.cached_property
    def application(self):
        """A folder with the NuGet packages' contents, laid out as `dotnet build` does it."""
        folder = self.folder / "application"
        for package in self._pack("csharp").glob("nuget/Ferrule.*.nupkg"):
            with zipfile.ZipFile(package) as archive:
                archive.extractall(folder)
        for assembly in folder.glob("lib/*/*.dll"):
            assembly.rename(folder / assembly.name)
        return folder

    def compile_java(self, sources, output):
        """Gives the class path that runs them."""
        class_path = os.pathsep.join(map(str, [output, *self.jars]))
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8"]
        run("javac", *options, "-cp", class_path, "-d", output, *sources)
        return class_path

    def compile_csharp(self, sources, program):
        """Calls the compiler itself, which takes a fraction of the time of `dotnet build`."""
        version, _, sdks = run("dotnet", "--list-sdks").splitlines()[-1].partition(" ")
        sdks, major = Path(sdks.strip("[]")), version.partition(".")[0]
        framework = max(sdks.parent.glob(f"packs/Microsoft.NETCore.App.Ref/{major}.*/ref/net*"))
        references = [*framework.glob("*.dll"), *self.application.glob("Ferrule*.dll")]
        options = ["-nologo", "-nullable:enable", *(f"-r:{each}" for each in references)]
        run(
            "dotnet",
            sdks / version / "Roslyn/bincore/csc.dll",
            *options,
            f"-out:{program}",
            *sources,
        )
        runtime = {"framework": {"name": "Microsoft.NETCore.App", "version": f"{major}.0.0"}}
        program.with_suffix(".runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": runtime})
        )
        return program
