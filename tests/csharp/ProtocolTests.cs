using Fixture;
using static Ferrule.Tests.Dynamic;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class ProtocolTests
{
    public static void ObjectEquality()
    {
        using var scene = new Scene();
        var ring = new Ring(2, 1);
        scene.Add(ring);
        HashSet<Instance> set = [ring, scene.First(), Make("Scene.first", scene), ring.Retain()];
        Assert.Equal(1, set.Count);
        Assert.True(scene.Style.Equals(scene.Style) && !ring.Equals(new Ring(2, 1)) && !ring.Equals("ring"));

        Shape other = scene.First();
        ring.Dispose();
        Assert.True(!ring.Equals(other) && !other.Equals(ring) && other.Area() == 9);
        Assert.True(set.Remove(ring), "a closed key is still found");

        HashSet<Instance> values = [new Series([1, 2]), Make("Series", new[] { 1, 2 }), new Series([2, 1])];
        Assert.True(values.Count == 2 && !new Series([]).Equals(scene) && !scene.Equals(new Series([])));
    }

    public static void Protocols()
    {
        using var series = new Series([1, 2, 3]);
        series[0] = 4;
        Assert.Equal((3, 3L, 4L), (series.Count, series.Len(), series[0]));
        Assert.True(series.Contains(2) && !series.Contains(1));
        Assert.Items([4L, 2, 3], series);
        Assert.Equal(("4 2 3", "Series(4 2 3)", 423L), (series.ToString(), series.Repr(), series.Invoke(10)));
        Assert.Equal("4 2 3 -8 -4 -6", $"{series + (-series * 2)}");
        Assert.Throws<ArgumentOutOfRangeException>(() => series[3]);

        Series[] unsorted = [series, new([9]), new([1])];
        Assert.Items(["1", "4 2 3", "9"], unsorted.Order().Select(each => $"{each}"));
        Assert.True(series < unsorted[1] && series > unsorted[2] && series.CompareTo(series.Copy()) == 0);

        Assert.Items([4, 2, 3], Files.Dynamic.Call<Stream<int>>("Series.__iter__", series));
        Assert.Equal(3, Number("Series.__len__", series));
        series.Dispose();
        Assert.Equal("Fixture.Series", series.ToString());
    }

    public static void ChangedWhileIterating()
    {
        using var series = new Series([1, 2]);
        Assert.Throws<FerruleException>(() => series.All(Append), "has changed since");
        using Stream<long> iterator = Files.Dynamic.Call<Stream<long>>("Series.__iter__", series);
        Assert.Throws<FerruleException>(() => iterator.All(Append), "has changed since");

        using var scene = new Scene();
        scene.AddLayer();
        scene.AddLayer();
        foreach (Style layer in scene.Layers())
        {
            layer.Level = 3;
        }

        Assert.Items([3, 3], scene.Layers().Select(layer => layer.Level));

        bool Append(long item)
        {
            series.Append(item);
            return true;
        }
    }

    public static void TypedExceptions()
    {
        ArgumentException parse = Assert.Throws<ParseError>(() => FailTyped("parse"), "a parse error");
        ParseError syntax = Assert.Throws<SyntaxFault>(() => FailTyped("syntax"), "a syntax fault");
        FerruleException device = Assert.Throws<DeviceFault>(() => FailTyped("device"), "a device fault");
        Assert.Equal((null, "runtime"), (parse.InnerException, device.Kind));
        Assert.Equal("fixture.SyntaxFault", syntax.Data["TypeKey"]);
        Assert.Throws<SyntaxFault>(() => FailTyped("bracket"), "a bracket fault");
        Assert.Throws<ParseError>(() => Call("fail_typed", "parse"));
        Assert.True(syntax == Assert.Throws<SyntaxFault>(() => AreaOf(new Measured(_ => throw syntax))));
    }

    public static void Constants()
    {
        Assert.Equal((64, "metre", 64L, "metre"), (MaxLayers, Series.Unit, Call("max_layers"), Call("Series.unit")));
        Series.Precision = 5;
        Assert.Equal(5, Number("Series.precision"));
        Call("Series.precision", 3);
        Assert.Equal(3, Series.Precision);
    }

    public static void NativeSize()
    {
        long before = Collected.Live().Bytes;
        using (var series = new Series([1, 2]))
        {
            Assert.Equal(16, Runtime.Live().Bytes - before);
            Call("Series.resize", series, 1000);
            Assert.Equal(8000, Runtime.Live().Bytes - before);
        }

        Console.WriteLine($"     {Resident.Run(AbandonSeries)}");
    }

    public static void CopiedObject()
    {
        using var circle = new Circle(1);
        circle.Copy().Scale(2);
        Call("Shape.scale", Make("Circle.__copy__", circle), 2);
        Assert.Equal((1.0, 1.0), (circle.Radius, circle.Copy().Radius));
        Assert.True(!circle.Equals(circle.Copy()));
        Assert.Throws<ArgumentException>(() => new Ring(2, 1).Copy(), "derives from");
    }

    public static void SerializedObject()
    {
        byte[] stored = Runtime.Serialize(new[] { new Series([1, 2]) });
        Assert.Items([1L, 2], Runtime.Deserialize<IReadOnlyList<Series>>(stored).Single());
        Assert.Throws<ArgumentException>(() => Runtime.Serialize(new Circle(1)), "no .serial()");
        Assert.Equal("1 2", Child.Run(Restore, Convert.ToHexString(stored)));
    }

    public static void SerializedHierarchy()
    {
        Assert.Equal(6L, Runtime.Deserialize<AddRule>(Runtime.Serialize(new AddRule(5))).Apply(1));
        Assert.True(Runtime.Deserialize<Rule>(Runtime.Serialize(new NextRule())) is NextRule);
    }

    public static void ObjectsWithoutWrappers() => Child.Run(CallWithoutWrappers);

    private static void AbandonSeries(string[] args)
    {
        for (int i = 0; i < 64; i++)
        {
            new Series([]).Resize(2 << 20);
        }

        Resident.StayedUnder(400);
    }

    private static void Restore(string[] args) =>
        Console.WriteLine(Runtime.Deserialize<Series[]>(Convert.FromHexString(args[0]))[0]);

    private static void CallWithoutWrappers(string[] args)
    {
        Instance ring = Make("make_shape", "ring");
        Assert.Equal((typeof(Instance), "fixture.Ring"), (ring.GetType(), ring.TypeKey));
        Assert.True(ring.Equals(Make("Shape.share", ring)));
        var square = new DynamicSquare();
        Assert.True(ReferenceEquals(square, Call("Shape.share", square)) && Number("area_of", square) == 4);

        Instance series = Make("Series", new[] { 1, 2 });
        Instance copy = Runtime.Deserialize<Instance>(Runtime.Serialize(series));
        Assert.True(series.Equals(copy) && series.GetHashCode() == copy.GetHashCode());
        Assert.Equal("1 2", $"{copy}");

        Exception fault = Assert.Throws<ArgumentException>(() => Call("fail_typed", "bracket"), "a bracket fault");
        Assert.Equal("fixture.SyntaxFault", fault.Data["TypeKey"]);
        Assert.True(Files.Dynamic.Call<Shape>("make_shape", "ring") is Ring, "asking for a class finds its wrapper");
    }
}
