"""Records what the compatibility tests hold later builds to."""

import argparse
import shutil
import sys
import tempfile
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import ferrule
import listings
import numpy as np
from current import PREFIX, Build
from release import PACKAGES, RELEASES, Release, releases


def record_baselines(build, names, unreleased):
    for name in names:
        lines = sorted(listings.implied(name, listings.LISTERS[name](build)))
        path = listings.baseline(name)
        if path.exists() and not unreleased and listings.compare(name, lines)[0]:
            sys.exit(listings.complaint(name, lines))
        path.write_text("".join(f"{each}\n" for each in lines), encoding="utf-8")
        print(path)


def stored_values(release):
    """Each binary format's sample, by name."""
    module, drawing = ferrule.load(release.library), ferrule.load(release.libraries["drawing"])
    scalars = [None, True, -1, 2**63, 0.5, "\xe9", b"\0", (1,)]
    values = {
        "array": np.arange(6, dtype=np.float32).reshape(2, 3),
        "function": module["add"],
        "model": ferrule.load(release.model, threads=1),
        "values": {"scalars": scalars, "labels": module.labels(["a", "b"]), "module": module},
        "instance": drawing.Series([1, 2]),
        "kinds": [timedelta(seconds=1.5), {1, 2}, 1 + 2j, [0.5, 2.0]],
        "selected": ferrule.load(release.model, strict_shapes=False).select("y"),
    }
    stored = {name: ferrule.serialize(value) for name, value in values.items()}
    writers = {
        "pickle": release.python,
        "stream": release.java,
        "standalone-pickle": release.standalone_python,
        "standalone-stream": release.standalone_java,
    }
    for name, write in writers.items():
        write(release.folder / name)
        stored[name] = (release.folder / name).read_bytes()
    # A library's path is stored with it. It becomes one of equal length, which no machine has.
    here = bytes(release.folder.parent)
    absent = b"/absent".ljust(len(here), b"_")
    return {name: data.replace(here, absent) for name, data in stored.items()}


def record_release(build, unreleased):
    """Programs come from the last release; extend them before this one is published."""
    final = RELEASES / version("ferrule")
    if final.exists() and not unreleased:
        sys.exit(f"{final} exists, and a published release never changes. See --unreleased.")
    frozen, work = build.folder / "frozen", build.folder / "release"
    work.mkdir()
    shutil.copytree(releases()[-1] / "programs", frozen / "programs")
    unstable = shutil.ignore_patterns("experimental.h")
    shutil.copytree(PREFIX / "include/ferrule", frozen / "include/ferrule", ignore=unstable)
    shutil.copy(PREFIX / "share/ferrule/module.map", frozen / "include")

    release = Release(frozen, build, work)
    for name, module in {**release.libraries, "affine": release.model}.items():
        options = ["--config", release.config(name)]
        options += ["--resource", release.model] * (module == release.library)
        for language in PACKAGES:
            output = frozen / "wrappers" / language
            if language == "csharp":
                output /= name
            build.command("gen", module, "--lang", language, "-o", output, *options, cwd=work)

    samples = frozen / "samples"
    samples.mkdir()
    for name, library in release.libraries.items():
        signature = build.command("inspect", library, "--json")
        release.signature(name).write_text(signature, encoding="utf-8")
    for language in PACKAGES:
        (samples / f"standalone-{language}.txt").write_text(release.private_runtime(language))
    build.command("onnx", "select", release.model, "-o", samples / "onnx.config")
    for name, data in stored_values(release).items():
        (samples / f"{name}.hex").write_text(data.hex("\n", -48) + "\n")

    shutil.rmtree(final, ignore_errors=True)
    shutil.copytree(frozen, final)
    print(final)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    baselines = actions.add_parser("baselines", help="accept additions to the public surface")
    baselines.add_argument("names", nargs="*", help=f"default: {' '.join(listings.LISTERS)}")
    release = actions.add_parser("release", help="freeze this version's headers and formats")
    for each in baselines, release:
        each.add_argument(
            "--unreleased", action="store_true", help="replace what was never published"
        )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        build = Build(Path(folder).resolve())
        if arguments.action == "release":
            record_release(build, arguments.unreleased)
        elif unknown := set(arguments.names) - set(listings.LISTERS):
            parser.error(f"there is no baseline {', '.join(sorted(unknown))}")
        else:
            record_baselines(build, arguments.names or listings.LISTERS, arguments.unreleased)


if __name__ == "__main__":
    main()
