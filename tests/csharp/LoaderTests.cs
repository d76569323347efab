using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Text.Json;
using Ferrule.Interop;
using Fixture;
using FixturePeer;

namespace Ferrule.Tests;

internal static class LoaderTests
{
    private const int Version = 2;

    private static Assembly Here => typeof(LoaderTests).Assembly;

    public static void ModuleDescribesItself()
    {
        using Module plain = Module.Load(Files.Fixture("libfixture_plain.so"));
        using PackedFunc add = plain.Function("add");
        Assert.Equal(("fixture_plain", 3), (plain.Name, add.Call<int>(2)));
        Assert.Items(["add", "sum"], plain.FunctionNames);
        Assert.Equal(1, JsonDocument.Parse(plain.Signature).RootElement.GetProperty("format").GetInt32());
        Assert.Equal("add", JsonDocument.Parse(add.Signature).RootElement[0].GetProperty("name").GetString());
    }

    public static void TwoModules() =>
        Assert.Equal((3L, "12"), (FixtureModule.Add(1, 2), FixturePeerModule.Add("1", "2")));

    public static void MissingFile()
    {
        Assert.Throws<FileNotFoundException>(() => Module.Load(Files.Fixture("libmissing.so")), "libmissing.so");
        Function add = Library.File(Version, Here, "libmissing").Function("add");
        Assert.Throws<FileNotFoundException>(
            () => add.Call<object>(), "libmissing.so", Path.Join("runtimes", "linux-"));
    }

    public static void MissingPlatformIsNamed()
    {
        using var folder = new TemporaryFolder();
        string program = Install(folder.Root);
        File.Delete(Directory.GetFiles(folder.Root, "libfixture.so", SearchOption.AllDirectories).Single());
        foreach (string file in new[] { "win-x64/native/libfixture.dll", "osx-arm64/native/libfixture.dylib" })
        {
            Directory.CreateDirectory(Path.GetDirectoryName(folder[$"runtimes/{file}"])!);
            File.WriteAllText(folder[$"runtimes/{file}"], "");
        }

        Assert.Contains(Child.RunFrom(program, PrintRefusal), "libfixture for osx-arm64, win-x64", "runs on linux-");
    }

    public static void CaughtFailureToLoadExitsCleanly()
    {
        using var folder = new TemporaryFolder();
        string program = Install(folder.Root);
        File.Delete(Directory.GetFiles(folder.Root, "libferrule.so", SearchOption.AllDirectories).Single());
        Assert.Equal("released", Child.RunFrom(program, CatchFailuresToLoad));
    }

    public static void PluginIsFoundWhenTheRuntimeCameFromElsewhere()
    {
        using var folder = new TemporaryFolder();
        File.Copy(Files.Beside("libferrule.so"), folder["libferrule.so"]);
        Assert.Equal("x", Child.Run(LoadModelAfter, folder["libferrule.so"]));
    }

    public static void NotAModule()
    {
        Assert.Throws<FerruleException>(
            () => Module.Load(Files.Fixture("libfixture_no_module.so")), "libfixture_no_module.so", "module");
        using var folder = new TemporaryFolder();
        File.WriteAllText(folder["text.so"], "not a library");
        Assert.Throws<FerruleException>(() => Module.Load(folder["text.so"]), "text.so");
    }

    public static void NewerAbi() =>
        Assert.Throws<FerruleException>(() => Module.Load(Files.Fixture("libfixture_future.so")), "99", "upgrade");

    public static void MissingDependency() =>
        Assert.Throws<FerruleException>(
            () => Module.Load(Files.Fixture("libfixture_orphan.so")), "libfixture_absent.so");

    public static void StaleWrapper()
    {
        using PackedFunc current = Files.Dynamic.Function("add");
        string prototype = JsonDocument.Parse(current.Signature).RootElement[0].GetProperty("prototype").GetString()!;
        Library library = Library.File(Version, Here, "libfixture");
        Function add = library.Function("add", prototype);
        Assert.Equal(3, add.Call<int>(Argument.Scalar(1), Argument.Scalar(2)));

        Library stale = Library.File(Version, Here, "libfixture");
        Function sound = stale.Function("add", prototype);
        stale.Function("add", prototype.Replace("int64", "int32"));
        Assert.Throws<FerruleException>(() => sound.Call<int>(default, default), prototype, "int32");
    }

    public static void NewerWrapperIsRefused()
    {
        Function add = Library.File(Version + 1, Here, "libfixture").Function("add");
        Assert.Throws<FerruleException>(
            () => add.Call<object>(), $"version {Version + 1}", $"version {Version}");
    }

    public static void ApplicationLoadsFromAnOddFolder()
    {
        using var folder = new TemporaryFolder();
        string program = Install(folder["mö del/模型"]);
        Threads.Run(3, _ => Assert.Equal("42", Child.RunFrom(program, PrintSum)));
    }

    public static void SiblingLoadContextsShareOneRuntime()
    {
        using var folder = new TemporaryFolder();
        Child.Run(CallFromTwoContexts, Install(folder["first"]), Install(folder["second"]));
    }

    /// <summary>Copies this program, with its natives where NuGet would put them.</summary>
    private static string Install(string home)
    {
        string natives = Path.Join(
            home, "runtimes", $"linux-{RuntimeInformation.ProcessArchitecture}".ToLowerInvariant(), "native");
        Directory.CreateDirectory(natives);
        foreach (string file in Directory.GetFiles(AppContext.BaseDirectory))
        {
            File.Copy(
                file,
                Path.Join(file.EndsWith(".so", StringComparison.Ordinal) ? natives : home, Path.GetFileName(file)));
        }

        return Path.Join(home, Path.GetFileName(Here.Location));
    }

    private static void PrintSum(string[] args) => Console.WriteLine(FixtureModule.Apply(x => x + 2, 40));

    private static void PrintRefusal(string[] args) =>
        Console.WriteLine(Assert.Throws<PlatformNotSupportedException>(() => FixtureModule.Add(1, 2)).Message);

    private static void CatchFailuresToLoad(string[] args)
    {
        Assert.Throws<FileNotFoundException>(() => PackedFunc.From(() => 1), "libferrule.so");
        Assert.Throws<FileNotFoundException>(() => NDArray.Wrap(new float[1]), "libferrule.so");
        Assert.Throws<FileNotFoundException>(() => NDArray.Zeros<float>(1), "libferrule.so");
        Assert.Throws<FileNotFoundException>(() => FixtureModule.Apply(x => x, 0), "libferrule.so");
        Assert.Throws<FileNotFoundException>(
            () => UnsafeArrays.Wrap<float>(0, [0], release: () => Console.WriteLine("released")), "libferrule.so");
    }

    private static void LoadModelAfter(string[] runtime)
    {
        NativeLibrary.Load(runtime[0]);
        Console.WriteLine(OnnxModel.Load(Files.Beside("affine.onnx")).Inputs[0].Name);
    }

    private static void CallFromTwoContexts(string[] programs)
    {
        foreach (string program in programs)
        {
            var context = new AssemblyLoadContext(program);
            context.LoadFromAssemblyPath(Path.Join(Path.GetDirectoryName(program), "Ferrule.dll"));
            Type module = context.LoadFromAssemblyPath(program).GetType(typeof(FixtureModule).FullName!)!;
            Assert.Equal(42L, module.GetMethod("Apply")!.Invoke(null, [(long x) => x + 2, 40]));
        }

        IEnumerable<string> mapped = File.ReadLines("/proc/self/maps").Where(
            line => line.EndsWith("/libferrule.so", StringComparison.Ordinal));
        Assert.Equal(1, mapped.Select(line => line[line.IndexOf('/')..]).Distinct().Count());
    }
}
