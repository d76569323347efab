"""The packages of examples/knn, in a minimal Debian root: no compiler, network or checkout."""

import os
import shutil
from pathlib import Path

import from_debian
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

pytestmark = pytest.mark.full

PROGRAMS = {
    "python": "python3 -m venv venv"
    " && venv/bin/pip install --quiet --no-index --find-links dist/python knn"
    " && venv/bin/python classify.py .",
    "java": "java -cp \"$(find dist/maven -name '*[0-9].jar' | tr '\\n' :)classes\" Classify .",
    # The root has no ICU, which only .NET itself would use.
    "csharp": "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 /opt/dotnet/dotnet out/Classify.dll .",
}

BUILD = """
ferrule pack knn.cpp --target linux-x64
javac --release 17 -cp "$(find dist/maven -name '*[0-9].jar' | tr '\\n' :)" -d classes \
  java/src/main/java/Classify.java
dotnet publish csharp -o out
"""


@pytest.fixture(scope="module")
def digits():
    images, labels = load_digits(return_X_y=True)
    images, labels = images.astype(np.float32), labels.astype(np.int64)
    parts = images[:1200], labels[:1200], images[1200:], labels[1200:]
    return dict(zip(["points", "labels", "queries", "expected"], parts, strict=True))


@pytest.fixture(scope="module")
def in_root(example, run, digits, tmp_path_factory):
    """Runs a script in the root, as a user without privileges."""
    root = tmp_path_factory.mktemp("root")
    from_debian.extract_root(root, ["python3-venv", "default-jre-headless"])
    dotnet = Path(os.environ.get("DOTNET_ROOT") or Path(shutil.which("dotnet")).resolve().parent)
    for part in ("host", "shared/Microsoft.NETCore.App"):
        shutil.copytree(dotnet / part, root / "opt/dotnet" / part)
    shutil.copy(dotnet / "dotnet", root / "opt/dotnet")

    knn = example("knn")
    knn.shell(BUILD)
    for name, array in digits.items():
        np.save(knn.folder / name, array)
    shutil.move(knn.folder, root / "srv/knn")
    shutil.rmtree(knn.folder.parent)
    run("chown", "-R", "65534:65534", root / "srv/knn")

    # The namespaces end with the script, and so does the mount of /proc, which Java and .NET need.
    enter = ["unshare", "--net", "--pid", "--fork", "--mount-proc", f"--root={root}"]
    enter += ["--wd=/srv/knn", "--setuid=65534", "--setgid=65534"]
    env = {"PATH": "/usr/bin", "HOME": "/srv/knn"}
    yield lambda script: run(*enter, "sh", "-c", script, env=env).strip()
    shutil.rmtree(root)


def test_the_root_has_no_toolchain_and_no_checkout(in_root):
    tools = "python3 java cc c++ gcc clang as ld make cmake javac ferrule"
    found = in_root(f"for tool in {tools}; do command -v $tool; done; ls /opt/dotnet")
    assert found.split() == ["/usr/bin/python3", "/usr/bin/java", "dotnet", "host", "shared"]
    assert in_root(f"test -e '{__file__}' || echo absent") == "absent"


@pytest.mark.parametrize("language", PROGRAMS)
def test_the_package_matches_scikit_learn(in_root, digits, language):
    classifier = KNeighborsClassifier(3).fit(digits["points"], digits["labels"])
    accuracy = classifier.score(digits["queries"], digits["expected"])
    assert in_root(PROGRAMS[language]).splitlines()[-1] == f"{accuracy:.6f}"
