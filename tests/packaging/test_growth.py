"""Programs that were compiled against a package run against one whose API has grown."""

import os
import shutil

import pytest

pytestmark = pytest.mark.full

SOURCE = """
#include <ferrule/ferrule.hpp>
namespace fr = ferrule;

#if GROWN
#define NEW(...) , __VA_ARGS__
#else
#define NEW(...)
#endif

struct Config {
  std::int32_t bonus = 0, steps = 2, rate = 3;
};
struct Solver {
  std::int32_t start;
};

FERRULE_MODULE(grow, m) {
  auto config = m.options<Config>("Config");
  if (GROWN) config.field("bonus", &Config::bonus);
  config.field("steps", &Config::steps).field("rate", &Config::rate);
  m.def("defaults", [] { return Config{}; });
  m.def("run", [](Config c NEW(std::int32_t, fr::StopToken)) { return c.steps * c.rate + GROWN; },
        fr::arg("config") NEW(fr::arg("extra") = 0, fr::async()));
  m.def("total",
        [](fr::View<const float, 1> x, float scale, fr::StopToken NEW(std::string)) {
          return static_cast<std::int32_t>(x(0) * scale);
        },
        fr::arg("x"), fr::arg("scale") = 2.0F NEW(fr::arg("unit") = "m"), fr::async());
  m.class_<Solver>("Solver")
      .factory([](std::int32_t start NEW(bool)) { return Solver{start}; },
               fr::arg("start") NEW(fr::arg("warm") = true))
      .def("next", [](Solver& self NEW(std::int32_t)) { return ++self.start; }
           NEW(fr::arg("by") = 1));
}
"""
PYTHON = """
import asyncio, grow
print(grow.run(grow.Config(steps=5)), grow.defaults().rate, grow.total([4]),
      asyncio.run(grow.total_async([4], scale=3)), grow.Solver(1).next())
"""
JAVA = """
System.out.println(grow.GrowModule.run(grow.Config.builder().steps(5).build()) + " "
    + grow.GrowModule.defaults().rate() + " " + grow.GrowModule.total(new float[] {4}) + " "
    + grow.GrowModule.totalAsync(TFloat32.vectorOf(4), 3).join() + " " + new grow.Solver(1).next());
"""
CSHARP = """
var token = new System.Threading.CancellationTokenSource().Token;
Console.WriteLine(string.Join(" ", Grow.GrowModule.Run(new Grow.Config { Steps = 5 }),
    Grow.GrowModule.Defaults().Rate,
    Grow.GrowModule.Total(new float[] { 4 }, cancellationToken: token),
    await Grow.GrowModule.TotalAsync(NDArray.Wrap(new float[] { 4 }, 1), 3, token),
    new Grow.Solver(start: 1).Next()));
"""
VERSIONS = "1.0.0", "1.1.0"
# The first number tells which library ran.
OUTPUTS = "15 3 8 12 2", "16 3 8 12 2"


@pytest.fixture(scope="module")
def dist(ferrule, tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    (folder / "grow.cpp").write_text(SOURCE)
    for grown, version in enumerate(VERSIONS):
        library = f"{version}/libgrow.so"
        ferrule("build", "grow.cpp", f"-DGROWN={grown}", "-o", library, "--", "-O0", cwd=folder)
        ferrule("pack", library, "--version", version, cwd=folder)
    return folder / "dist"


@pytest.fixture
def consumers(consumer):
    for version in VERSIONS:
        (consumer.folder / version / "project").mkdir(parents=True)
    return [
        type(consumer)(consumer.folder / v / "project", consumer.maven_repository) for v in VERSIONS
    ]


def test_diff_agrees(ferrule, dist):
    report = ferrule("diff", *(dist.parent / version / "libgrow.so" for version in VERSIONS))
    assert report.count("was added") == 5 and "breaking:" not in report


def test_python(consumers, dist):
    for consumer, version, output in zip(consumers, VERSIONS, OUTPUTS, strict=True):
        assert consumer.python(dist, [f"grow=={version}"], PYTHON) == output


def test_java(consumers, dist, run):
    for consumer, version, output in zip(consumers, VERSIONS, OUTPUTS, strict=True):
        assert consumer.java(dist, [f"grow:grow:{version}"], JAVA) == output
    old = consumers[0]
    jars = [j for g in ("dev/ferrule", "grow") for j in (old.maven_repository / g).rglob("*.jar")]
    class_path = os.pathsep.join(map(str, [*jars, "target/classes"]))
    java = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", class_path, "Main"]
    assert run(*java, cwd=old.folder, env={**os.environ, "LC_ALL": "C.UTF-8"}).strip() == OUTPUTS[1]


def test_csharp(consumers, dist, run):
    for consumer, version, output in zip(consumers, VERSIONS, OUTPUTS, strict=True):
        assert consumer.csharp(dist, [f"Grow:{version}"], CSHARP) == output
    old, new = (consumer.folder / "out/Consumer.dll" for consumer in consumers)
    shutil.copyfile(old, new)
    assert run("dotnet", new).strip() == OUTPUTS[1]
