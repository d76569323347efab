"""The README's first screen and the examples, built against the installed package."""

import re
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def readme(language):
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    return re.search(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)[1]


def body(source, opening):
    return source[source.index(opening) + len(opening) :].rsplit("}", 2)[0]


def build_with_cmake(ferrule, run, example, folder):
    shutil.copytree(ROOT / "examples" / example, folder / example)
    package = ferrule("config", "--cmakedir").strip()
    log = run("cmake", "-S", example, "-B", "build", f"-Dferrule_DIR={package}", cwd=folder)
    return log + run("cmake", "--build", "build", cwd=folder)


@pytest.fixture(scope="module")
def dist(ferrule, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "imaging.cpp").write_text(readme("cpp"))
    ferrule("pack", "imaging.cpp", cwd=folder)
    build_with_cmake(ferrule, run, "images", folder)
    ferrule("pack", "build/libimages.so", cwd=folder)
    return folder / "dist"


def test_python(consumer, dist):
    program = (ROOT / "examples/images/main.py").read_text()
    program += "import array, imaging\npixels = array.array('f', [1, 2])\n"
    program += readme("python") + "print(pixels[1])"
    assert consumer.python(dist, ["imaging", "images"], program) == "True BGR 1 9\n6.0"


def test_java(consumer, dist):
    example = body((ROOT / "examples/images/Main.java").read_text(), "String[] args) {")
    example = re.sub(r"\b(Image|ImagesModule|ColorSpace)\b", r"images.\1", example)
    statements = example + "TFloat32 pixels = TFloat32.vectorOf(1, 2);\nimaging."
    statements += readme("java") + "System.out.println(pixels.getFloat(1));"
    packages = ["imaging:imaging:0.1.0", "images:images:0.1.0"]
    assert consumer.java(dist, packages, statements) == "BGR 1 9\n6.0"


def test_csharp(consumer, dist):
    example = (ROOT / "examples/images/Program.cs").read_text().partition("using Ferrule;")[2]
    statements = "using Imaging;\n" + example.replace("pixels", "bytes")
    statements += "var pixels = NDArray.From(new float[] { 1, 2 }, 2);\n"
    statements += readme("csharp") + "Console.WriteLine(pixels[1]);"
    assert consumer.csharp(dist, ["Imaging:0.1.0", "Images:0.1.0"], statements) == "Bgr 1 9\n6"


def test_knn_matches_scikit_learn_in_every_language(run, pytestconfig):
    output = run(sys.executable, ROOT / "examples/knn/demo.py", pytestconfig.cache.mkdir("maven"))
    accuracies = dict(re.findall(r"^  (\S+) +(0\.\d{6})$", output, re.MULTILINE))
    assert list(accuracies) == ["scikit-learn", "Python", "Java", "C#", "C"]
    assert len(set(accuracies.values())) == 1


def test_the_cuda_example_builds_only_where_nvcc_exists(ferrule, run, tmp_path):
    log = build_with_cmake(ferrule, run, "cuda", tmp_path)
    assert (tmp_path / "build/libsaxpy.so").exists() != ("nvcc was not found" in log)
