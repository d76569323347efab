using System.Runtime.CompilerServices;
using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

/// <summary>Generated wrappers that are out of date, very large or oddly named, and what they need to run.</summary>
internal static class WrapperTests
{
    private const string DynamicCode = "System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported";

    public static void RenumberedEnum()
    {
        // The wrapper's Mirror has the number of the library's wrap, which is what visit_peak passes.
        const Renumbered.Border Wrap = Renumbered.Border.Wrap;
        Assert.Equal("wrap", Files.Dynamic.Call<EnumValue>("echo_border", Wrap).Name);
        Assert.Equal(Wrap, Files.Dynamic.Call<Renumbered.Border>("echo_border", "wrap"));
        Assert.Equal(Wrap, Renumbered.FixtureModule.EchoBorder(Wrap));
        Assert.Equal(Renumbered.Border.Mirror, Renumbered.FixtureModule.EchoBorder());
        Assert.Equal((long)Border.Wrap, Renumbered.FixtureModule.EchoAny(Wrap));
        Assert.Equal(1, Renumbered.FixtureModule.VisitPeak((_, border, _) => new(border == Wrap ? 1 : 0, 0)).Row);

        var groups = new Dictionary<string, IReadOnlyList<int>>();
        var report = new Renumbered.Report("", 0, Wrap, null, [], groups, default, []);
        Assert.Equal(Wrap, Renumbered.FixtureModule.EchoReport(report).Border);
        Assert.Equal(Border.Wrap, Files.Dynamic.Call<Report>("echo_report", report).Border);

        Assert.Throws<ArgumentException>(() => Renumbered.FixtureModule.EchoBorder(Renumbered.Border.Gone), "'gone'");
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call<Renumbered.Border>("echo_border", "zero"), "'zero'");
    }

    public static void RenumberedEnumInAWrapperOfVersionOne()
    {
        const FirstVersion.Border Wrap = FirstVersion.Border.Wrap;
        Assert.Equal(Wrap, FirstVersion.FixtureModule.EchoBorder(Wrap));
        Assert.Equal("wrap", Files.Dynamic.Call<EnumValue>("echo_border", Wrap).Name);
        Assert.Equal(1, FirstVersion.FixtureModule.VisitPeak((_, border, _) => new(border == Wrap ? 1 : 0, 0)).Row);
        Assert.Throws<ArgumentException>(() => FirstVersion.FixtureModule.EchoBorder(FirstVersion.Border.Gone), "Gone");
    }

    public static void ThousandsOfFunctionsAndValues()
    {
        Assert.Equal(Large.Code.Code3999, Large.LargeModule.Echo1999(Large.Code.Code3999));
        Assert.True(Enum.GetValues<Large.Code>().All(code => Large.LargeModule.Echo0(code) == code));
    }

    public static void NamesHideNothing()
    {
        // Most of this test is that the wrapper compiles. The module's one body gives back the first argument.
        Hiding.HidingModule.Draw();
        using NDArray<float> data = Ramp(1);
        ((IDisposable)new Hiding.Dispose(data)).Dispose();
        Assert.True(data.IsClosed);
    }

    public static void MembersMayBeDeclaredAgain()
    {
        // Most of this test is that the wrapper compiles, and that its table finds each twin.
        Assert.Items(["A", "C", "D", "E", "H", "Len"], Abstract(typeof(Lineage.Middle)));
        Assert.Equal(typeof(Lineage.Twig), typeof(Lineage.Twig).GetMethod("A")!.ReturnType);
        RuntimeHelpers.RunClassConstructor(typeof(Lineage._LineageModule).TypeHandle);
        Assert.True(typeof(Lineage.Bag).IsAssignableTo(typeof(IEnumerable<int>)));
        Assert.Equal("lookup", new Lineage.Exception("").Kind);

        static IEnumerable<string> Abstract(Type type) =>
            type.GetMethods().Where(each => each.IsAbstract).Select(each => each.Name).Distinct().Order();
    }

    public static void TypedCallsNeedNoReflection()
    {
        // Reflection still works under the switch, more slowly, so read what the JIT was asked to compile.
        (string, string) listing = ("DOTNET_JitDisasmSummary", "1");
        string[] compiled = Child.RunWith(listing, CallWithoutDynamicCode).Split('\n');
        int dynamic = Array.FindIndex(compiled, line => line.Contains($":{nameof(CallDynamically)}("));
        int reflected = Array.FindIndex(compiled, line => line.Contains("Ferrule.Values.Reflected"));
        Assert.True(dynamic >= 0 && reflected >= 0);
        Assert.True(reflected > dynamic, $"no typed call needs {compiled[reflected]}");
    }

    private static void CallWithoutDynamicCode(string[] args)
    {
        AppContext.SetSwitch(DynamicCode, false);
        Assert.True(!RuntimeFeature.IsDynamicCodeSupported, "dynamic code is off");

        Assert.Equal((-7, null, "é"), (EchoOptional(-7), EchoOptional(null), EchoString("é")));
        Assert.Equal((1, "two", 3.0), EchoTuple((1, "two", 3.0)));
        Assert.Equal((Border.Wrap, 3), (EchoBorder(Border.Wrap), Weigh()));
        Assert.Equal(6, TreeSum(EchoTree(new Tree(1, [new Tree(2, []), new Tree(3, [])]))));
        var groups = new Dictionary<string, IReadOnlyList<int>> { ["a"] = [1, 2] };
        Report report = EchoReport(new("", 1, Border.Zero, new Peak(1, 2), [], groups, (true, 2), [3]));
        Assert.Equal((new Peak(1, 2), 2), (report.Best, report.Groups["a"][1]));
        Assert.Equal(30, Compose(x => 10 * x, MakeAdder(2))(1));
        Assert.Equal(-5, VisitPeak((peak, border, _) => peak with { Height = (int)border }).Height);
        using var tracker = new Tracker(window: 2);
        tracker.PushAround(() => { });
        Assert.Equal(2, EchoTrackers([tracker.Retain()])[0].Count);
        Assert.Equal("", EchoImage(new Image(2, 2, ColorSpace.Gray)).Caption);
        using var scene = new Scene();
        scene.Add(new Measured(self => self.Size + 1));
        scene.AddLayer();
        Assert.Equal((2.0, 1, true), (scene.Total(), scene.Layers().Count(), scene.Pop() is Measured));
        Assert.Equal(("1 2", 3L, 9.0), ($"{new Series([1, 2])}", new Series([1, 2]).Sum(), MakeShape("ring")!.Area()));
        Assert.Throws<ParseError>(() => FailTyped("parse"));
        Assert.Equal((6, 1), (ScaledSteps(new Config { MaxSteps = 3, Threads = 2 }), WidthIndex(300)));
        Assert.Equal((5, 3, 2), (Squares([1, 2]).Sum(), SumToAsync(3).Result, EchoSet().Count));
        using var model = new Affine.Model(threads: 1);
        NDArray<float> x = NDArray.From([1f, 2], 1, 2);
        Assert.Equal((5f, 4f), (model.Run(x).Y[0, 1], ((NDArray<float>)Onnx.Ops.Mul(x, x))[0, 1]));
        CallDynamically();
    }

    private static void CallDynamically() => Files.Dynamic.Call("echo_any", new HashSet<short> { 1 });
}
