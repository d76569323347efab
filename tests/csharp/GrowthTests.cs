using System.Reflection;

namespace Ferrule.Tests;

/// <summary>Two wrappers of one module: Before was generated before it grew, and Growing after.</summary>
internal static class GrowthTests
{
    public static void EveryCompiledCallFindsItsMethod()
    {
        string[] before = Members("Before");
        Assert.Items([], before.Except(Members("Growing")));
        Assert.True(before.Length > 30);

        static string[] Members(string space) =>
        [
            .. from type in typeof(GrowthTests).Assembly.GetExportedTypes()
            where type.Namespace == space
            from member in type.GetMembers().OfType<MethodBase>()
            select $"{type.Name}: {member}".Replace($"{space}.", ""),
        ];
    }

    public static async Task OldAndNewCallsCompile()
    {
        CancellationToken token = new CancellationTokenSource().Token;
        sbyte[] results =
        [
            Growing.GrowingModule.Plain(1),
            Growing.GrowingModule.Plain(1, 2),
            Growing.GrowingModule.Plain(b: 2, tag: 1),
            Growing.GrowingModule.Plain(1, default),
            Growing.GrowingModule.Plain(1, d: false),
            Growing.GrowingModule.Plain(1, 2, "c", false),
            Growing.GrowingModule.Hidden(1, c: "c"),
            Growing.GrowingModule.Hidden(1, 2, "c", (3, 4)),
            Growing.GrowingModule.Hidden(1, pair: null),
            Growing.GrowingModule.Hidden(1, 2, "c", (3, 4), null),
            Growing.GrowingModule.Stopped(1),
            Growing.GrowingModule.Stopped(1, b: 2),
            Growing.GrowingModule.Stopped(1, token),
            Growing.GrowingModule.Stopped(1, 2, token),
            Growing.GrowingModule.Awaited(1, c: "c", cancellationToken: token),
            await Growing.GrowingModule.AwaitedAsync(1),
            await Growing.GrowingModule.AwaitedAsync(1, 2, token),
            await Growing.GrowingModule.AwaitedAsync(1, cancellationToken: token),
            await Growing.GrowingModule.AwaitedAsync(1, c: "c"),
            Growing.GrowingModule.Spanned(1, new float[2]),
            Growing.GrowingModule.Spanned(1, [1, 2], b: 3),
            Growing.GrowingModule.Listed(1, new double[2]),
            Growing.GrowingModule.Listed(1, new double[2], [1, 2]),
            Growing.GrowingModule.Listed(1, new List<double>(), y: null),
            Growing.GrowingModule.Listed(1, stackalloc double[1], new double[1]),
        ];
        Assert.True(results.All(each => each == 1));
        Func<sbyte, int, sbyte> group = Growing.GrowingModule.Plain;
        Assert.Equal(5, group(5, 2));
    }

    public static void SpansTakeNoCallFromAnotherOverload()
    {
        using NDArray<double> array = NDArray.Zeros<double>(2);
        Assert.Equal<object>((short)1, Growing.GrowingModule.Either(1, array));
        Assert.Equal<object>(1, Growing.GrowingModule.Either(1, new double[2]));
        Assert.Equal<object>(1, Growing.GrowingModule.Either(1, [1, 2]));
        Assert.Equal<object>(1, Growing.GrowingModule.Raw(1, new byte[2]));
        Assert.Equal<object>(1, Growing.GrowingModule.Raw(1, [1, 2]));
        Assert.Equal<object>(1, Growing.GrowingModule.Absent(1, null));
        Assert.Equal<object>((short)1, Growing.GrowingModule.Absent(1, "text"));

        // An empty span would have been taken without an error.
        Assert.Throws<ArgumentException>(() => Growing.GrowingModule.Spanned(1, null!), "'x'");
        Assert.Throws<ArgumentException>(() => Growing.GrowingModule.Spanned(1, default!, b: 1), "'x'");
        Assert.Throws<ArgumentException>(() => Growing.GrowingModule.Listed(1, null!), "'x'");
    }

    public static void OptionsIgnoreWhatTheyDoNotKnow()
    {
        using Module grown = Module.Load(Files.Beside("libgrowing.so"));
        var config = new Before.Config { Steps = 9 };
        Assert.Equal(config, grown.Call<Before.Config>("configured", config));
        Assert.Equal(new Growing.Config { First = 7, Steps = 9 }, grown.Call<Growing.Config>("configured", config));
    }
}
