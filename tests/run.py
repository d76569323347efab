"""Runs the jobs of `./dev test`, `./dev test-full` or `./dev lint`, one for each processor."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

# Maven prints its test counts only along with everything else.
MAVEN = "mvn -B {} | grep -E 'Tests run:|ERROR|BUILD'"


def native(folder, sanitizers):
    flags = f"'-fsanitize={sanitizers} -fno-sanitize-recover=all -g1'"
    return (
        f"cmake -S . -B build/{folder} -GNinja -DFERRULE_ONNX=OFF -DFERRULE_TESTS=ON"
        f" -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_C_FLAGS={flags} -DCMAKE_CXX_FLAGS={flags}"
        f" -DPython_EXECUTABLE='{sys.executable}' > /dev/null"
        f" && cmake --build build/{folder} -- --quiet"
        f" && ctest --test-dir build/{folder} --output-on-failure"
    )


# The longest jobs come first.
JOBS = {
    "test": {
        "packaging": "pytest -q tests/packaging",
        "asan": native("asan", "address,undefined"),
        "java": MAVEN.format("verify"),
        "generator": "pytest -q tests/generator",
        "onnx": "pytest -q tests/onnx",
        "csharp": "python tests/csharp/run.py",
        "python": "pytest -q tests/python",
        "native": "ctest --test-dir build/native --output-on-failure"
        " && pytest -q tests/cpp tests/examples/test_eigen.py",
        "compatibility": "pytest -q tests/compatibility",
        "manual": "pytest -q tests/manual tests/test_cases.py",
    },
    "test-full": {
        "packaging": "pytest -q -m full tests/packaging",
        "platforms": "pytest -q -m full tests/platforms",
        "examples": "pytest -q -m full tests/examples",
        "drafts": "pytest -q -m full -rP tests/drafts",
        "fuzz": "python tests/fuzz/run.py",
        "onnx": "pytest -q -m full tests/onnx"
        " && FERRULE_FUZZ_ROUNDS=60 pytest -q tests/onnx/test_operator_errors.py",
        "generator": "pytest -q -m full tests/generator",
        "tsan": native("tsan", "thread"),
        "python": "pytest -q -m full tests/python",
        "java": MAVEN.format("verify -Pfull -Dgroups=full"),
        "csharp": "python tests/csharp/run.py --full",
        "native": "pytest -q -m full tests/cpp",
        "compatibility": "pytest -q -m full tests/compatibility",
    },
    "lint": {
        "clang-tidy": "python tests/tidy.py",
        "csharp": "dotnet format Ferrule.sln --verify-no-changes"
        + "".join(
            f" && dotnet format whitespace {folder} --folder --verify-no-changes --exclude obj bin"
            for folder in ("examples", "tests/compatibility/listers", "tests/examples/ceres")
        ),
        "abi": "bash ffi/check-abi.sh",
        "java": MAVEN.format("-N spotless:check"),
        "imports": "python tests/imports.py",
        "mypy": "mypy",
        "ruff": "ruff check && ruff format --check",
        "clang-format": "git ls-files -z '*.[ch]' '*.[ch]pp' '*.cu'"
        " | xargs -0 clang-format --dry-run --Werror",
    },
}


def run(name, command):
    start = time.monotonic()
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    verdict = "FAILED" if done.returncode else "ok"
    print(f"== {name}: {verdict} in {time.monotonic() - start:.0f} s\n{done.stdout}", flush=True)
    return done.returncode == 0


def main(group, *names):
    jobs = JOBS[group]
    if unknown := set(names) - set(jobs):
        sys.exit(f"no such job: {', '.join(unknown)}. There are: {', '.join(jobs)}")
    names = names or list(jobs)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        passed = list(pool.map(run, names, map(jobs.get, names)))
    failed = [name for name, ok in zip(names, passed, strict=True) if not ok]
    sys.exit(f"{group} failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
