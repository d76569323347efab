using System.Numerics;
using Fixture;
using static Fixture.FixtureModule;
using Setting = Fixture.NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak;
using Widths = Fixture.Int8OrInt64OrFloat32OrFloat64;

namespace Ferrule.Tests;

/// <summary>The standard library's other types, an author's own, variants, flags and options.</summary>
internal static class EverydayValueTests
{
    private static Module Dynamic => Files.Dynamic;

    public static void ConvertedType()
    {
        Assert.Items<byte>([255, 128, 0], EchoRgb());
        Assert.Items<byte>([255, 128, 0], EchoRgb(null));
        Assert.Items<byte>([3, 2, 1], MapRgb(color => [.. color.Reverse()], [1, 2, 3]));
        Assert.Items<byte>([1, 2, 3], Dynamic.Call<List<byte>>("echo_rgb", new[] { 1, 2, 3 }));
        Assert.Throws<ArgumentException>(() => EchoRgb([1, 2]), "value", "3", "2");
        Assert.Equal(4, EchoEven(4));
        Assert.Throws<ArgumentException>(() => EchoEven(3), "3 is odd");
        Assert.Items([0, 0, 1, 0, 0, 1, 1, 2, 3], [.. EchoVector3(), .. EchoVector3(null), .. EchoVector3([1, 2, 3])]);
    }

    public static void StandardContainers()
    {
        Assert.Items([1, 2, 3], EchoTriple([1, 2, 3]));
        Assert.Throws<ArgumentException>(() => EchoTriple(new List<double> { 1 }), "value", "3", "1");
        Assert.True(EchoSet().SetEquals([1, 2]) && EchoSet(null).SetEquals([1, 2]));
        Assert.True(EchoSet(new SortedSet<int> { 5, -1 }).SetEquals([-1, 5]));
        Assert.True(EchoWords(new HashSet<string> { "é", "" }).SetEquals(["", "é"]));
        Assert.True(((HashSet<object?>)Dynamic.Call("echo_set", new HashSet<int> { 4 })!).SetEquals([4L]));
        Assert.Items([1, 2], Dynamic.Call<HashSet<int>>("echo_set", new[] { 2, 1, 2 }).Order());
        Assert.Items([4], Dynamic.Call<int[]>("echo_list", new HashSet<int> { 4 }));
        Assert.Items(["a", "b"], EchoDeque(["a", "b"]));
        Assert.Equal(("é", null, null), (EchoCString("é"), EchoCString(), EchoCString(null)));
    }

    public static void ComplexNumbers()
    {
        var number = new Complex(0.1, -2);
        Assert.Equal((number, Complex.ImaginaryOne), (EchoComplex(number), EchoComplex()));
        Assert.Equal((Complex.ImaginaryOne, new Complex(3, 0)), (EchoComplex(null), EchoComplex(3)));
        Assert.Items([new Complex(0.1f, -2)], EchoComplexes([number]));
        Assert.Equal<object?>(number, Dynamic.Call("echo_complex", number));
        Assert.Equal(new Complex64(1, 2), Dynamic.Call<Complex64>("echo_complex", new Complex64(1, 2)));
        Assert.Throws<OverflowException>(() => EchoComplexes([new Complex(1e300, 0)]));
        Assert.Throws<ArgumentException>(() => Dynamic.Call("echo_float64", number), "complex");
    }

    public static void Durations()
    {
        TimeSpan quarter = TimeSpan.FromMilliseconds(250);
        Assert.Equal((quarter, quarter, -quarter), (EchoMilliseconds(), EchoMilliseconds(null), EchoSeconds(-quarter)));
        Assert.Equal(TimeSpan.MaxValue.TotalSeconds, EchoSeconds(TimeSpan.MaxValue).TotalSeconds);
        Assert.Equal<object?>(quarter, Dynamic.Call("echo_milliseconds", quarter));
        Assert.Equal(quarter, Dynamic.Call<TimeSpan>("echo_seconds", 0.25));
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_seconds", 1e13), "TimeSpan");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("echo_float64", quarter), "duration");
    }

    public static void Variants()
    {
        Setting[] settings = [new Setting.OfNone(), true, 7, 0.5, "text", new Peak(1, 2)];
        Assert.Items(settings, settings.Select(each => EchoSetting(each)));
        Assert.Items(settings, settings.Select(each => Dynamic.Call<Setting>("echo_setting", each)));
        Assert.True(EchoSetting() is Setting.OfInt64(7) && EchoSetting(null) is Setting.OfInt64(7));
        Assert.True(EchoSetting(new Setting.OfFloat64List([1.5])) is Setting.OfFloat64List([1.5]));

        // The record names the alternative, where a plain value leaves the choice to the runtime.
        Widths[] widths = [new Widths.OfInt8(1), new Widths.OfInt64(1), 1f, 1.0];
        Assert.Items([0, 1, 2, 3], widths.Select(WidthIndex));
        Assert.Items([0, 1, 3], new object[] { 1, 300, 0.1 }.Select(each => Dynamic.Call<int>("width_index", each)));
        Assert.Equal<object?>("text", Dynamic.Call("echo_setting", "text"));
        Assert.Equal((7, null), (Dynamic.Call<int>("echo_setting"), Dynamic.Call("echo_setting", null)));
        Assert.Throws<ArgumentException>(() => Dynamic.Call("echo_widths", "text"), "value", "int8", "string");
        Assert.Throws<ArgumentException>(() => EchoWidths(null!), "value");
    }

    public static void Flags()
    {
        const Mode Both = Mode.Read | Mode.Execute;
        Assert.Equal((Both, Both, Mode.None), (EchoMode(), EchoMode(Both), EchoMode(0)));
        Assert.Equal((3, Mode.ReadWrite | Mode.Execute), (ModeBits(Mode.Read | Mode.Write), ModeOf(11)));
        Assert.Equal("Read, Execute", $"{Dynamic.Call<Mode>("echo_mode", "read|execute")}");
        var union = (EnumValue)Dynamic.Call("echo_mode", Both)!;
        Assert.Equal(("read|execute", 9, union), (union.Name, union.Value, Dynamic.Call("echo_mode", union)));
        Assert.Throws<ArgumentException>(() => EchoMode((Mode)5), "Mode", "0x4");
        Assert.Throws<ArgumentException>(() => ModeOf(5), "Mode");

        // This wrapper has other bits, a union that has since shrunk, and a flag that is gone.
        const Renumbered.Mode Old = Renumbered.Mode.Read | Renumbered.Mode.Execute;
        Assert.Equal((9, Old), (Renumbered.FixtureModule.ModeBits(Old), Renumbered.FixtureModule.ModeOf(9)));
        Assert.Equal(11, Renumbered.FixtureModule.ModeBits(Renumbered.Mode.ReadWrite));
        Assert.Equal(Renumbered.Mode.Read | Renumbered.Mode.Write, Renumbered.FixtureModule.ModeOf(3));
        Assert.Throws<ArgumentException>(() => Renumbered.FixtureModule.ModeBits(Old | Renumbered.Mode.Gone), "'gone'");
    }

    public static void Options()
    {
        var config = new Config { MaxSteps = 3, Seed = 5, Limits = new() { Depth = 1 }, Threads = 4 };
        Assert.Equal((100, 8, null), (new Config().MaxSteps, new Config().Limits.Depth, new Config().Scale));
        Assert.Equal((200, 6), (ScaledSteps(), ScaledSteps(config)));
        Assert.True(config != config with { Scale = null } && EchoConfig(config with { Scale = null }).Scale is null);
        config = config with { Scale = x => x + 1 };
        Assert.Equal(4, ScaledSteps(config));

        Config back = EchoConfig(config);
        Assert.Equal((1e-6, "default", TimeSpan.FromSeconds(1.5)), (back.Tolerance, back.Name, back.Limits.Timeout));
        Assert.Equal((3, config.GetHashCode()), (back.Scale!(2), back.GetHashCode()));
        Assert.Equal(config, back with { Scale = config.Scale });
        Assert.True(config != config with { Sizes = [1] });
        Assert.True(config != config with { Gravity = NDArray.Zeros<double>(3) });
        Assert.True(new Config { MaxSteps = 100, Sizes = [1, 2] } == new Config());
        Assert.Equal((2, 2, 4), (EchoLimits().Depth, EchoLimits(null).Depth, EchoLimits(new()).Depth));

        using var tracker = new Tracker();
        Assert.Equal(tracker, EchoConfig(new() { Tracker = tracker }).Tracker);
        Assert.Equal(4, Dynamic.Call<double>("scaled_steps", config));
        var byName = new Dictionary<string, object> { ["depth"] = 9 };
        Assert.Equal(new Limits { Depth = 9 }, Dynamic.Call<Limits>("echo_limits", byName));
        Assert.Equal<object?>(9L, ((Dictionary<object, object?>)Dynamic.Call("echo_limits", byName)!)["depth"]);
        byName["dept"] = 1;
        Assert.Throws<ArgumentException>(() => Dynamic.Call("echo_limits", byName), "'dept'");
    }

    public static void NumberLists()
    {
        foreach (int count in new[] { 0, 3, 5000 })
        {
            double[] reals = [.. Enumerable.Range(0, count).Select(i => i / 4.0)];
            long[] integers = [.. Enumerable.Range(0, count).Select(i => long.MaxValue - i)];
            Assert.Items(reals, EchoDoubles((IReadOnlyList<double>)reals));
            Assert.Items(reals, EchoDoubles(reals.AsSpan()));
            Assert.Items(reals, EchoDoubles(reals.ToList()));
            Assert.Items(reals, EchoDoubles(reals.AsReadOnly()));
            Assert.Items(reals, Dynamic.Call<double[]>("echo_floats", reals));
            Assert.Items(integers, EchoLongs(integers));
            Assert.Equal<object?>(integers, Dynamic.Call("echo_longs", integers));
        }

        Assert.Items<byte>([0, 255], EchoOctets(new byte[] { 0, 255 }));
        Assert.Equal<object>(new double[][] { [1], [], [2, 3] }, EchoRows([[1], [], [2, 3]]));
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_octets", new[] { 1, 256 }), "256");
        Assert.Throws<OverflowException>(() => Dynamic.Call<int[]>("echo_longs", new[] { long.MaxValue }));
    }

    public static void ArrayForList()
    {
        using NDArray<long> array = NDArray.From([1L, 2, 3]);
        Assert.Items([1, 2, 3], Dynamic.Call<long[]>("echo_longs", array));
        Assert.Items([3, 2, 1], Dynamic.Call<int[]>("echo_list", array[Slice.Flip]));
        Assert.Items([2, 3], EchoLongs(stackalloc long[] { 1, 2, 3 }[1..]));
        Assert.Throws<ArgumentException>(() => Dynamic.Call("echo_longs", array.Reshape(1, 3)), "value");
    }

    public static void ColumnMajorArray()
    {
        using NDArray<double> rows = NDArray.From(new double[,] { { 1, 2 }, { 3, 4 }, { 5, 6 } });
        using NDArray<double> columns = NDArray.Zeros<double>(2, 4);
        Assert.Items([9, 12], ColumnSums(rows));
        NumberColumns(columns[.., ..3].Transpose());
        Assert.Items([0, 1, 2, 0, 3, 4, 5, 0], columns);
        Assert.Items([3, 12], Dynamic.Call<double[]>("column_sums", columns[.., ..3].Transpose()));
        Assert.Throws<ArgumentException>(() => NumberColumns(rows), "matrix", "column");
    }

    public static void NamedCallback()
    {
        StepListener listener = (step, loss) => loss > 0.3;
        Assert.Equal((3, 3), (Train(10, onStep: listener), Dynamic.Call<int>("train", 10, listener)));
        Assert.True(listener(loss: 1, step: 0));
    }

    public static void Paths()
    {
        Assert.Equal(("é.txt", "a/b", "a"), (FileName("/tmp/é.txt"), JoinPaths("a", "b"), JoinPaths("a")));
        Assert.Equal("b", Dynamic.Call("file_name", Path.Join("a", "b")));
    }

    public static void NewTypesRoundTrip()
    {
        var random = new Random(Program.Seed);
        for (int i = 0; i < 300; i++)
        {
            // Seconds in a double hold every tick of about seventeen years.
            var duration = new TimeSpan((random.NextInt64() << 1) >> random.Next(12, 64));
            var number = new Complex(Real(), Real());
            HashSet<int> set = [.. Many(() => random.Next(-3, 3))];
            Dictionary<string, Setting> settings = Many(Choice).Select((each, i) => ($"{i}", each)).ToDictionary();
            var config = new Config { Mode = (Mode)(random.Next(16) & 11), Sizes = Many(random.Next), Scale = null };
            config = random.Next(2) == 0 ? config : config with { Seed = random.NextInt64(), Threads = $"{i}" };
            Assert.Equal((duration, number), (EchoSeconds(duration), EchoComplex(number)));
            Assert.Equal<object?>((duration, number), EchoAny((duration, number)));
            Assert.True(EchoSet(set).SetEquals(set));
            Assert.Equal<object>(settings, EchoSettings(settings));
            Assert.Equal(config, EchoConfig(config));
            float[] floats = Many(random.NextSingle);
            Assert.Items(floats, EchoFloats(floats));
        }

        double Real() => Math.ScaleB(random.NextDouble() - 0.5, random.Next(-1080, 1020));
        T[] Many<T>(Func<T> make) => [.. Enumerable.Range(0, random.Next(5)).Select(_ => make())];
        Setting Choice() => random.Next(6) switch
        {
            0 => new Setting.OfNone(),
            1 => new Setting.OfBool(random.Next(2) == 0),
            2 => new Setting.OfInt64(random.NextInt64()),
            3 => new Setting.OfFloat64(Real()),
            4 => new Setting.OfString($"{random.Next()}é"),
            _ => new Setting.OfPeak(new Peak(random.Next(), Real())),
        };
    }
}
