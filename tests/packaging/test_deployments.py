"""Applications that freeze, shade, stream or unload their packages, shared and standalone."""

import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
from ferrule_generator.native.targets import host_target

pytestmark = pytest.mark.full

#: What every application here prints: a callback, a class, a string, and a model's result.
PRINTED = "3 42 tally dev.ferrule global::Ferrule 30"


@pytest.fixture(scope="module", params=["shared", "standalone"])
def packed(request, ferrule, tally, model, tmp_path_factory):
    """Packs the module `tally` and the model `wine` for a language."""
    folder, done = tmp_path_factory.mktemp(request.param), set()

    def pack(language):
        form = ["--standalone"] * (request.param == "standalone")
        for each in () if language in done else (tally, model):
            ferrule("pack", each, *form, "--lang", language, cwd=folder)
        done.add(language)
        return folder / "dist"

    pack.is_standalone = request.param == "standalone"
    return pack


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_pyinstaller(packed, run, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "--isolated", "install"]
    run(*pip, "--no-index", "--find-links", packed("python") / "python", "tally", "wine")
    # PyInstaller itself comes from here. An editable Ferrule does not come with it.
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "tools.pth").write_text(sysconfig.get_path("purelib"))
    program = """import pickle, tally, wine
counter = pickle.loads(pickle.dumps(tally.Counter(42)))
score = wine.Model().run([[3.0, 6.0]]).scores_raw_0[0, 1]
print(tally.apply(lambda n: n + 1), counter.total(), tally.echo(), int(score))
"""
    write(tmp_path, {"app.py": program})
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    run(python, "-m", "PyInstaller", "--onefile", "app.py", cwd=tmp_path, env=env)
    shutil.rmtree(tmp_path / "venv")
    assert run(tmp_path / "dist/app", env={}).strip() == PRINTED


MAIN = """package app;
public class Main {{
  public static void main(String[] args) {{
    var input = {runtime}.TFloat32.vectorOf(3, 6).reshape(1, 2);
    System.out.println(tally.TallyModule.apply(n -> n + 1) + " " + new tally.Counter(42).total()
        + " " + tally.TallyModule.echo()
        + " " + (int) new wine.Model().run(input).scoresRaw0().getFloat(0, 1));
  }}
}}
"""

SHADING = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>app</groupId><artifactId>app</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <repositories><repository><id>central</id><url>{url}</url></repository></repositories>
  <dependencies>
    <dependency><groupId>tally</groupId><artifactId>tally</artifactId><version>0.1.0</version>
    </dependency>
    <dependency><groupId>wine</groupId><artifactId>wine</artifactId><version>0.1.0</version>
    </dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin>
      <artifactId>maven-shade-plugin</artifactId><version>3.6.0</version>
      <executions><execution><phase>package</phase><goals><goal>shade</goal></goals></execution>
      </executions>
      <configuration><relocations>{relocations}</relocations></configuration>
    </plugin>
  </plugins></build>
</project>
"""


def java_main(packed):
    runtime = "wine.ferrule" if packed.is_standalone else "dev.ferrule"
    return {"src/main/java/app/Main.java": MAIN.format(runtime=runtime)}


def test_maven_shade_relocates_every_package(packed, consumer, run, tmp_path):
    dist, names = packed("java"), ("dev.ferrule", "tally", "wine")
    relocations = "".join(
        f"<relocation><pattern>{each}</pattern>"
        f"<shadedPattern>my.{each}</shadedPattern></relocation>"
        for each in names
    )
    pom = SHADING.format(url=escape((dist / "maven").as_uri()), relocations=relocations)
    write(tmp_path, {"pom.xml": pom, **java_main(packed)})
    for each in names:
        shutil.rmtree(consumer.maven_repository / each.replace(".", "/"), ignore_errors=True)
    repository = f"-Dmaven.repo.local={consumer.maven_repository}"
    run("mvn", "-B", "-q", repository, "-Dmaven.test.skip", "package", cwd=tmp_path)
    jar = tmp_path / "target/app-1.jar"
    with zipfile.ZipFile(jar) as archive:
        classes = [name for name in archive.namelist() if name.endswith(".class")]
    assert {name.split("/")[0] for name in classes} - {"module-info.class"} == {"app", "my"}

    # The packages as they were, in the same class loader, are none of its business.
    both = """class Both { public static void main(String[] args) {
      System.out.print(tally.TallyModule.apply(n -> 2 * n) + " ");
      app.Main.main(args);
    } }"""
    write(tmp_path, {"Both.java": both})
    class_path = os.pathsep.join(map(str, [jar, *dist.rglob("*[0-9].jar")]))
    assert run("java", "-cp", jar, "app.Main").endswith(f"{PRINTED}\n")
    assert run("java", "-cp", class_path, "Both.java", cwd=tmp_path).endswith(f"4 {PRINTED}\n")


def test_gradle(packed, run, tmp_path):
    script = f"""plugins {{ id 'application' }}
repositories {{ maven {{ url = uri('{(packed("java") / "maven").as_uri()}') }} }}
dependencies {{ implementation 'tally:tally:0.1.0', 'wine:wine:0.1.0' }}
application {{ mainClass = 'app.Main' }}
"""
    write(tmp_path, {"settings.gradle": "", "build.gradle": script, **java_main(packed)})
    options = ["--offline", "--no-daemon", "--quiet", "--gradle-user-home", tmp_path / "home"]
    assert run("gradle", *options, "run", cwd=tmp_path).endswith(f"{PRINTED}\n")


PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <OutputType>Exe</OutputType>
    <ImplicitUsings>enable</ImplicitUsings>
    <NuGetAudit>false</NuGetAudit>
    <!-- Either would need a package from a feed. -->
    <EnableSingleFileAnalyzer>false</EnableSingleFileAnalyzer>
    <EnableRuntimePackDownload>false</EnableRuntimePackDownload>
  </PropertyGroup>
  <ItemGroup>{references}</ItemGroup>
</Project>
"""

PLUGIN = """using var model = new Wine.Model();
using var input = {wine}.NDArray.From([3f, 6], 1, 2);
using var results = model.Run(input);
// The rule is left to the finalizer, and its class is one that the runtime must not keep.
using var counter = new Tally.Counter(Tally.TallyModule.Weigh(new Own()));
// So is this delegate's type, which the runtime calls by reflection.
{tally}.Runtime.RegisterFunction("step", (Step)(n => n + 1));
{tally}.Runtime.UnregisterFunction("step");
Console.WriteLine($"{{Tally.TallyModule.Apply(n => n + 1)}} {{counter.Retain().Total()}} "
    + $"{{Tally.TallyModule.Echo()}} {{results.ScoresRaw0[0, 1]}}");

delegate long Step(long n);

class Own : Tally.Rule
{{
    public override long Weight() => 42;
}}
"""

HOST = """using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

// With "beside", the shared runtime stays in the default context, and only its users unload.
string runtime = Path.Join(Path.GetDirectoryName(args[0]), "Ferrule.dll");
Assembly kept = args[2] == "beside" ? AssemblyLoadContext.Default.LoadFromAssemblyPath(runtime)
    : null;
for (int turn = 0; turn < 2; turn++)
{
    WeakReference context = Run();
    for (int i = 0; i < 50 && context.IsAlive; i++)
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    Console.WriteLine(context.IsAlive ? "loaded" : "unloaded");
}

[MethodImpl(MethodImplOptions.NoInlining)]
WeakReference Run()
{
    var context = new Context(new(args[0]), args[1] == "stream", kept);
    context.Open(args[0]).EntryPoint.Invoke(null, [new string[0]]);
    context.Unload();
    return new WeakReference(context, trackResurrection: true);
}

class Context(AssemblyDependencyResolver resolver, bool streams, Assembly kept)
    : AssemblyLoadContext(isCollectible: true)
{
    public Assembly Open(string path) => streams
        ? LoadFromStream(new MemoryStream(File.ReadAllBytes(path)))
        : LoadFromAssemblyPath(path);

    protected override Assembly Load(AssemblyName name) =>
        name.Name == kept?.GetName().Name ? kept
        : resolver.ResolveAssemblyToPath(name) is string path ? Open(path) : null;

    protected override nint LoadUnmanagedDll(string name) =>
        resolver.ResolveUnmanagedDllToPath(name) is { } path ? LoadUnmanagedDllFromPath(path) : 0;
}
"""


@pytest.fixture(scope="module")
def dotnet(packed, run, tmp_path_factory):
    """Publishes the project Plugin or Host with some options, and gives the output's folder."""
    folder = tmp_path_factory.mktemp("dotnet")
    source = quoteattr(str(packed("csharp") / "nuget"))
    runtimes = {e.lower(): f"{e}." * packed.is_standalone + "Ferrule" for e in ("Tally", "Wine")}
    references = '<PackageReference Include="Tally;Wine" Version="0.1.0" />'
    files = {
        "nuget.config": f'<configuration><packageSources><clear /><add key="dist" value={source} />'
        "</packageSources></configuration>",
        "Plugin/Plugin.csproj": PROJECT.format(references=references),
        "Plugin/Program.cs": PLUGIN.format(**runtimes),
        "Host/Host.csproj": PROJECT.format(references=""),
        "Host/Program.cs": HOST,
    }
    write(folder, files)

    def publish(project, *options):
        out = tmp_path_factory.mktemp("out")
        env = {**os.environ, "NUGET_PACKAGES": str(folder / "packages")}
        command = ["dotnet", "publish", project, "-o", out, "--disable-build-servers", *options]
        run(*command, cwd=folder, env=env)
        return out

    return publish


def test_a_load_context_loads_from_a_path_or_a_stream_and_unloads(packed, dotnet, run):
    host, plugin = dotnet("Host") / "Host.dll", dotnet("Plugin") / "Plugin.dll"
    places = ["inside"] if packed.is_standalone else ["inside", "beside"]
    cases = [(source, place) for source in ("path", "stream") for place in places]
    printed = {case: run("dotnet", host, plugin, *case) for case in cases}
    assert printed == dict.fromkeys(cases, f"{PRINTED}\nunloaded\n" * 2)


def test_a_single_file_that_unpacks_all_its_content(dotnet, run, tmp_path):
    single = ["-p:PublishSingleFile=true", "-p:IncludeAllContentForSelfExtract=true"]
    out = dotnet("Plugin", "-r", host_target().name, "--no-self-contained", *single)
    root = Path(shutil.which("dotnet")).resolve().parent
    env = {"DOTNET_ROOT": str(root), "DOTNET_BUNDLE_EXTRACT_BASE_DIR": str(tmp_path / "unpacked")}
    assert run(shutil.copy(out / "Plugin", tmp_path / "alone"), env=env) == f"{PRINTED}\n"
