using System.Text;
using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class ValueTests
{
    private static Module Dynamic => Files.Dynamic;

    public static void Add()
    {
        Assert.Equal(42, FixtureModule.Add(40, 2));
        Assert.Equal<object?>(42L, Dynamic.Call("add", 40, (byte)2));
        Assert.Equal(null, Dynamic.Call("nothing"));
        Assert.True(EchoBool(true) && !Dynamic.Call<bool>("echo_bool", false));
    }

    public static void IntegerLimits()
    {
        Check("int8", EchoInt8, sbyte.MinValue, sbyte.MaxValue);
        Check("int16", EchoInt16, short.MinValue, short.MaxValue);
        Check("int32", EchoInt32, int.MinValue, int.MaxValue);
        Check("int64", EchoInt64, long.MinValue, long.MaxValue);
        Check("uint8", EchoUint8, byte.MinValue, byte.MaxValue);
        Check("uint16", EchoUint16, ushort.MinValue, ushort.MaxValue);
        Check("uint32", EchoUint32, uint.MinValue, uint.MaxValue);
        Check("uint64", EchoUint64, ulong.MinValue, ulong.MaxValue);
    }

    public static void IntegerOutOfRange()
    {
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_int32", (1L << 32) + 5), "echo_int32", "value");
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_uint8", -1));
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_int64", ulong.MaxValue));
        Assert.Throws<OverflowException>(() => Dynamic.Call<int>("echo_int64", 1L << 31));
        Assert.Throws<OverflowException>(() => Dynamic.Call<long>("echo_uint64", ulong.MaxValue));
        Assert.Throws<OverflowException>(() => Dynamic.Call<ulong>("echo_int64", -1));
        Assert.Throws<OverflowException>(() => Dynamic.Call<float>("echo_float64", 1e300));
    }

    public static void FloatsRoundTrip()
    {
        Check("float64", EchoFloat64, double.NaN, double.NegativeInfinity, -0.0, double.Epsilon, 0.1);
        Check("float32", EchoFloat32, float.NaN, float.PositiveInfinity, float.MaxValue, 0.1f);
        Assert.Equal((Half)1.5, Dynamic.Call<Half>("echo_float32", (BFloat16)1.5f));
    }

    public static void StringsRoundTrip()
    {
        Check(
            "string",
            EchoString,
            "",
            "a\0b",
            "café 😀",
            new string('é', 512),
            new string('é', 513),
            new string('x', 100_000));
        Assert.Equal(4, ByteCount("😀"));
        string half = new('x', 1023);
        Assert.Equal($"{half}é, {half}!", Greet(half, greeting: half + "é"));
    }

    public static void InvalidUtf8()
    {
        Assert.Throws<ArgumentException>(() => Decode([0xC3, 0x28]), "UTF-8");
        Assert.Throws<EncoderFallbackException>(() => EchoString("\ud83d"));
        Assert.Throws<EncoderFallbackException>(() => EchoStrings(["fine", "\ud83d"]));
    }

    public static void BytesRoundTrip() => Check<byte[]>("bytes", EchoBytes, [], [0, 255, 0xC3], new byte[100_000]);

    public static void WrongCount()
    {
        Assert.Throws<ArgumentException>(() => Dynamic.Call("add", 1), "add");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("add", 1, 2, 3), "add");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("add", new object[1_000_000]), "1024");
    }

    public static void WrongType()
    {
        Assert.Throws<ArgumentException>(() => Dynamic.Call("add", 1, "2"), "add", "'b'", "int64", "string");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("add", 1, 2.0), "'b'");
        Assert.Throws<ArgumentException>(() => EchoString(null!), "'value'");
        Assert.Throws<ArgumentException>(() => Sum(null!), "'values'");
        Assert.Throws<ArgumentException>(() => EchoAny(new object()), "System.Object");
        Assert.Throws<ArgumentException>(() => EchoAny(new object[] { "owned", DateTime.Now }), "DateTime");
        Assert.Throws<ArgumentException>(() => EchoAny(new float[1, 1]), "NDArray.Wrap");
        Assert.Throws<InvalidCastException>(() => Dynamic.Call<string>("add", 1, 2), "String");
        Assert.Throws<InvalidCastException>(() => Dynamic.Call<int>("nothing"));
        Assert.Throws<InvalidCastException>(() => Dynamic.Call<NDArray<int>>("ramp", 2));
    }

    public static void Defaults()
    {
        Assert.Equal(("Hello, Ann!", "Hello, Ann!"), (Greet("Ann"), Dynamic.Call<string>("greet", "Ann")));
        Assert.Equal((0.1f, 1e300), (Clamp(0), Clamp(1e300)));
        Assert.Equal((3, 2, 12), (Weigh(), Weigh(weights: [4]), Weigh(new Peak(0, 2))));
        Assert.Equal(Border.Mirror, EchoBorder());
    }

    public static void NamedArguments()
    {
        Assert.Equal("Hi, Ann!", Greet(greeting: "Hi", name: "Ann"));
        Assert.Equal("Hi, Ann!", Dynamic.Call("greet", "Ann", new Named("greeting", "Hi")));
        Assert.Equal(3, Default(lambda: 2, @in: 5));
        Assert.Throws<ArgumentException>(() => Dynamic.Call("greet", "Ann", new Named("tims", 2)), "tims");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("greet", new Named("name", "Ann"), 2), "named");
        Assert.Throws<ArgumentException>(() => Dynamic.Call("greet", "Ann", default(Named)));
    }

    public static void ErrorKinds()
    {
        Assert.Throws<ArgumentException>(() => Fail("invalid_argument"), "bad argument");
        Assert.Throws<ArgumentOutOfRangeException>(() => Fail("out_of_range"), "bad index");
        Assert.Throws<OutOfMemoryException>(() => Fail("bad_alloc"));
        Assert.Equal("custom", Assert.Throws<FerruleException>(() => Fail("custom")).Kind);
        Assert.Equal("runtime", Assert.Throws<FerruleException>(() => Fail("café 😀"), "café 😀").Kind);
        Assert.Equal("lookup", Assert.Throws<FerruleException>(() => Dynamic.Function("absent"), "absent").Kind);
    }

    public static void ForeignException() =>
        Assert.Equal("runtime", Assert.Throws<FerruleException>(() => Fail("integer")).Kind);

    public static void DependencyException()
    {
        Child.Run(ThrowFirstInTheDependency);
        Assert.Throws<ArgumentOutOfRangeException>(() => DependencyThrow("out_of_range"), "the dependency's");
        Assert.Throws<OutOfMemoryException>(() => DependencyThrow("bad_alloc"));
        Assert.Throws<FerruleException>(() => DependencyThrow("integer"));
        Assert.Throws<FerruleException>(() => DependencyThrow("its own"), "its own");
        Assert.Equal((7, (0, 0)), (DependencyCode(), Uncaught()));
    }

    public static void Optionals()
    {
        Check<int?>("optional", EchoOptional, null, 0, -7);
        Assert.Equal(null, Dynamic.Call("echo_optional", null));
        Assert.Equal((-1, 2), (OptionalSize(), OptionalSize(Ramp(3)[1..])));
    }

    public static void Lists()
    {
        Check<IReadOnlyList<int>>("list", EchoList, [], [1, -2], new List<int> { 3 });
        Check<IReadOnlyList<bool>>("bools", EchoBools, new[] { true, false });
        Assert.Items(["a", ""], Dynamic.Call<List<string>>("echo_strings", new[] { "a", "" }));
        Assert.Items([0, 1], EchoArrays([Ramp(3)[..2]]).Single());
        Assert.Throws<OverflowException>(() => Dynamic.Call("echo_list", new[] { 1, long.MaxValue }));
    }

    public static void Maps()
    {
        Check<IReadOnlyDictionary<string, double>>(
            "map", EchoMap, new Dictionary<string, double> { ["a"] = 1.5, ["b"] = -2 });
        Check<IReadOnlyDictionary<long, string>>(
            "int_map", EchoIntMap, new SortedDictionary<long, string> { [2] = "b", [-1] = "a" });
    }

    public static void Tuples()
    {
        Check("tuple", EchoTuple, (1, "two", 3.0));
        Assert.Equal<object?>(new object[] { 1L, "two", 3.0 }, Dynamic.Call("echo_tuple", (1, "two", 3.0)));
        var nine = (1, 2, 3, 4, 5, 6, 7, "eight", 9.0);
        Assert.Equal(nine, Dynamic.Call<(int, int, int, int, int, int, int, string, double)>("echo_any", nine));
        Assert.Equal<object?>(Array.Empty<object>(), EchoAny(ValueTuple.Create()));
        Assert.Throws<InvalidCastException>(() => Dynamic.Call<(int, int)>("echo_any", nine));
    }

    public static void Enums()
    {
        Check("border", EchoBorder, Border.Zero, Border.Wrap);
        var wrap = (EnumValue)Dynamic.Call("echo_border", "wrap")!;
        Assert.Equal(("fixture.Border", -5L, "Border.wrap"), (wrap.TypeKey, wrap.Value, $"{wrap}"));
        Assert.Equal(wrap, EchoAny(wrap));
        Assert.Throws<ArgumentException>(() => EchoBorder((Border)7), "7");
        Assert.Throws<ArgumentException>(() => UndeclaredBorder(), "7");
    }

    public static void Records()
    {
        Check("peak", EchoPeak, new Peak(Row: 3, Height: 1.5));
        Assert.Items([new Peak(1, 5)], FindPeaks(NDArray.From([0f, 5, 1])));
        Assert.Equal(6, TreeSum(EchoTree(new Tree(1, [new Tree(2, []), new Tree(3, [])]))));

        var peak = (Record)Dynamic.Call("echo_peak", new Dictionary<string, object> { ["height"] = 2, ["row"] = 3 })!;
        Assert.Equal(("fixture.Peak", 3L, "Peak { row = 3, height = 2 }"), (peak.TypeKey, peak["row"], $"{peak}"));
        Assert.Equal(peak, EchoAny(peak));
        Assert.Throws<KeyNotFoundException>(() => peak["column"], "column", "row");
    }

    public static void NestedValues()
    {
        var random = new Random(Program.Seed);
        for (int i = 0; i < 500; i++)
        {
            object? value = Any(4);
            Assert.Equal(value, EchoAny(value));

            IReadOnlyDictionary<string, IReadOnlyList<(long, double, string)?>> nested =
                Map<IReadOnlyList<(long, double, string)?>>(
                    () => Many<(long, double, string)?>(() => Coin() ? null : (Integer(), Real(), Text())));
            Assert.Equal(nested, EchoNested(nested));

            var report = new Report(
                Text(), (ulong)Integer(), Coin() ? Border.Wrap : Border.Zero, Coin() ? null : Peak(), Many(Peak),
                Map<IReadOnlyList<int>>(() => Many(() => (int)Integer())), (Coin(), random.NextSingle()), Bytes());
            Assert.Equal(Fields(report), Fields(EchoReport(report)));
        }

        static object Fields(Report r) => (r.Title, r.Serial, r.Border, r.Best, r.Peaks, r.Groups, r.Flags, r.Blob);
        bool Coin() => random.Next(2) == 0;
        long Integer() => (random.NextInt64() << 1) >> random.Next(64);
        double Real() =>
            random.Next(8) == 0 ? double.NaN : Math.ScaleB(random.NextDouble() - 0.5, random.Next(-1080, 1030));
        string Text() => string.Concat(Many(() => random.GetItems(["a", "\0", "é", "模", "😀", "\""], 1)[0]));
        byte[] Bytes() => Many(() => (byte)random.Next());
        Peak Peak() => new(Integer(), Real());
        T[] Many<T>(Func<T> make) => [.. Enumerable.Range(0, random.Next(4)).Select(_ => make())];
        Dictionary<string, T> Map<T>(Func<T> make) =>
            Enumerable.Range(0, random.Next(4)).ToDictionary(i => $"{i}{Text()}", _ => make());
        object? Any(int depth) => random.Next(depth > 0 ? 12 : 7) switch
        {
            0 => null,
            1 => Coin(),
            2 => Integer(),
            3 => (ulong)Integer() | (1ul << 63),
            4 => Real(),
            5 => Text(),
            6 => Bytes(),
            7 or 8 or 9 => Many(() => Any(depth - 1)),
            _ => Map(() => Any(depth - 1)),
        };
    }

    public static void SelfContainingListIsRefused()
    {
        var list = new List<object> { "owned" };
        list.AddRange([list, list]);
        Assert.Throws<ArgumentException>(() => EchoAny(list), "contains itself");
        object deepest = Enumerable.Range(0, 64).Aggregate((object)1L, (inner, _) => new[] { inner });
        Assert.Equal(deepest, EchoAny(deepest));
    }

    public static void Overloads()
    {
        using var scope = new Scope();
        NDArray<float> x = NDArray.From([3f, 4]);
        (NDArray Array, string Name)[] cases =
        [
            (x, "float32 vector"),
            (x.Reshape(1, 2), "float32 matrix"),
            (x.Cast<double>(), "float64 vector"),
        ];
        Assert.Items(
            [.. cases.Select(each => each.Name)], cases.Select(each => Dynamic.Call<string>("which", each.Array)));
        Assert.Items([.. cases.Select(each => each.Name)], [Which(x), Which(x.Reshape(1, 2)), Which(x.Cast<double>())]);
        Assert.Equal(("two arguments", 5, 5), (Which(x, 1), Norm(x), Norm(x.Cast<double>())));
        Assert.Throws<ArgumentException>(() => Which(x.Reshape(1, 1, 2)), "which");
    }

    private static void ThrowFirstInTheDependency(string[] args) =>
        Assert.Throws<ArgumentException>(() => DependencyThrow("invalid_argument"), "the dependency's");

    private static void Check<T>(string type, Func<T, T> generated, params T[] values)
    {
        foreach (T value in values)
        {
            Assert.Equal(value, generated(value));
            Assert.Equal(value, Dynamic.Call<T>($"echo_{type}", [value]));
        }
    }
}
