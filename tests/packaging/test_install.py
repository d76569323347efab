"""The top of the checkout works as each ecosystem expects. Every test builds from a fresh copy."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from guides import guide

pytestmark = pytest.mark.full

CHECKOUT = Path(__file__).parents[2]
JAVA_AND_DOTNET = ("java", "jar", "jdeps", "jlink", "jmod", "jshell", "mvn", "dotnet")


@pytest.fixture(scope="module")
def snapshot(run, tmp_path_factory):
    """The working tree without its ignored files, as a git repository."""
    copy = tmp_path_factory.mktemp("snapshot")
    listing = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in listing.split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Copy", cwd=copy)
    return copy


@pytest.fixture
def checkout(snapshot, tmp_path):
    return shutil.copytree(snapshot, tmp_path / "checkout")


@pytest.fixture
def fresh_env():
    """The environment of someone who has not set up this checkout."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("FERRULE_")}
    env.pop("PYTHONPATH", None)
    if ccache := shutil.which("ccache"):
        # These tests compile the same files, each in a folder of its own.
        env.setdefault("CMAKE_CXX_COMPILER_LAUNCHER", ccache)
        env |= {"CCACHE_BASEDIR": tempfile.gettempdir(), "CCACHE_NOHASHDIR": "1"}
        env["CCACHE_SLOPPINESS"] = "pch_defines,time_macros,include_file_ctime,include_file_mtime"
    return {**env, "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}


@pytest.fixture
def compiler_only(fresh_env, tmp_path):
    """That environment with the system's programs alone, less the JDK and dotnet."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in Path(shutil.which("c++")).parent.iterdir():
        if not program.name.startswith((*JAVA_AND_DOTNET, "cmake", "ninja", "swig")):
            (folder / program.name).symlink_to(program)
    (folder / "python3").unlink(missing_ok=True)
    (folder / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (folder / "python3").chmod(0o755)
    env = {
        key: value for key, value in fresh_env.items() if key not in ("JAVA_HOME", "DOTNET_ROOT")
    }
    return {**env, "PATH": str(folder)}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_install_needs_no_jdk_and_then_serves_the_tutorial_knn_and_a_model(
    origin, run, ferrule, checkout, compiler_only, fresh_env, consumer, model, tmp_path
):
    source = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        # This makes the source archive, and the wheel from that.
        run(sys.executable, "-m", "build", "-o", tmp_path, checkout, env=compiler_only)
        (source,) = tmp_path.glob("ferrule-*.whl")
    tutorial, home = guide("tutorial.md"), tmp_path / "author"
    home.mkdir()
    tutorial.follow(home, {**compiler_only, "SOURCE": str(source)}, slice(1))
    python = home / ".venv/bin/python"
    shutil.copy(checkout / "examples/knn/knn.cpp", tmp_path)
    shutil.rmtree(checkout)

    activated = {**fresh_env, "PATH": os.pathsep.join([str(python.parent), fresh_env["PATH"]])}
    tutorial.follow(home, activated, slice(1, None))

    command = python.with_name("ferrule")
    run(command, "new", "starter", env=compiler_only, cwd=tmp_path)
    assert "Left out Java" in run(command, "pack", env=compiler_only, cwd=tmp_path / "starter")
    author = {"python": python, "cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    ferrule("pack", "knn.cpp", **author)
    ferrule("pack", model, **author)
    assert "label = " in ferrule("run", model, "input.1=[[3, 6]]", **author)
    for_windows = ["pack", "knn.cpp", "--target=win-x64", "-o", "windows"]
    assert "extra `cross`" in ferrule(*for_windows, **author, status=1)
    if origin == "wheel":
        run(python, "-m", "pip", "install", f"{source}[cross]", env=compiler_only, cwd=tmp_path)
        assert "knn-0.1.0-py3-none-win_amd64.whl" in ferrule(*for_windows, **author)
        # That extra serves the first steps of this guide too, which end with the draft.
        guide("existing-library.md").follow(home, activated, slice(4))
        assert "FERRULE_MODULE(tone" in (home / "module.cpp").read_text()
    shutil.rmtree(home)

    # Of the points (0, 0) and (4, 5), the second is nearer to (3, 6).
    dist = tmp_path / "dist"
    program = """import knn, wine
x = [[3, 6]]
print(knn.classify([[0, 0], [4, 5]], [7, 8], x, k=1)[0], wine.Model().run(x).label[0])"""
    assert consumer.python(dist, ["knn", "wine"], program) == "8 1"
    statements = """
var x = TFloat32.vectorOf(3, 6).reshape(1, 2);
var points = TFloat32.vectorOf(0, 0, 4, 5).reshape(2, 2);
System.out.println(knn.KnnModule.classify(points, TInt64.vectorOf(7, 8), x, 1).getLong(0) + " "
    + new wine.Model().run(x).label().getLong(0));"""
    assert consumer.java(dist, ["knn:knn:0.1.0", "wine:wine:0.1.0"], statements) == "8 1"
    statements = """
var x = NDArray.From(new float[] { 3, 6 }, 1, 2);
var points = NDArray.From(new float[] { 0, 0, 4, 5 }, 2, 2);
Console.WriteLine(Knn.KnnModule.Classify(points, NDArray.From(new long[] { 7, 8 }, 2), x, 1)[0]
    + " " + new Wine.Model().Run(x).Label[0]);"""
    assert consumer.csharp(dist, ["Knn:0.1.0", "Wine:0.1.0"], statements) == "8 1"


def test_mvn_install(run, checkout, fresh_env, consumer, small_module, tmp_path):
    ours = consumer.maven_repository / "dev/ferrule"
    shutil.rmtree(ours, ignore_errors=True)
    local = f"-Dmaven.repo.local={consumer.maven_repository}"
    run("mvn", "-B", "-q", local, "install", cwd=checkout, env=fresh_env)
    shutil.rmtree(checkout)

    jars = sorted(ours.rglob("*[0-9].jar"))
    assert [jar.parent.parent.name for jar in jars] == [
        "ferrule",
        "ferrule-ndarray",
        "ferrule-onnx",
    ]
    (tmp_path / "Main.java").write_text(
        "import dev.ferrule.*;\nclass Main { public static void main(String[] args) {\n"
        '  System.out.print(FerruleModule.load(args[0]).function("answer").call() + " ");\n'
        "  var x = TFloat32.vectorOf(3);\n"
        "  System.out.print(((TFloat32) dev.ferrule.onnx.Ops.pow(x, x)).getFloat(0));\n} }"
    )
    java = [shutil.which("java"), "--enable-native-access=ALL-UNNAMED"]
    class_path = os.pathsep.join(map(str, jars))
    assert (
        run(*java, "-cp", class_path, "Main.java", small_module, cwd=tmp_path, env={}) == "42 27.0"
    )


def test_dotnet_pack(run, checkout, fresh_env, consumer, small_module, tmp_path):
    feed = tmp_path / "dist/nuget"
    run("dotnet", "pack", "-o", feed, "--disable-build-servers", cwd=checkout, env=fresh_env)
    shutil.rmtree(checkout)
    (package,) = feed.glob("Ferrule.[0-9]*.nupkg")
    statements = f'Console.WriteLine(Module.Load("{small_module}").Call("answer"));'
    assert consumer.csharp(feed.parent, [package.stem.replace(".", ":", 1)], statements) == "42"


def test_cmake_install_then_find_package(run, ferrule, checkout, fresh_env, tmp_path):
    def build(source, *options):
        run("cmake", "-S", source, "-B", source / "build", *options, env=fresh_env)
        run("cmake", "--build", source / "build", "-j", os.cpu_count(), env=fresh_env)

    build(checkout, "-DFERRULE_ONNX=OFF")
    run("cmake", "--install", checkout / "build", "--prefix", tmp_path / "first")
    shutil.rmtree(checkout)
    prefix = (tmp_path / "first").rename(tmp_path / "moved prefix")

    ferrule("new", "starter", cwd=tmp_path)
    build(tmp_path / "starter", f"-Dferrule_DIR={prefix}/lib/cmake/ferrule")
    library = tmp_path / "starter/build/libstarter.so"
    assert "[0.0, 1.0, 2.0]" in ferrule("run", library, "ramp", "count=3")
    assert "starter-0.1.0-py3" in ferrule("pack", library, "--lang", "python", cwd=tmp_path)
