using Fixture;
using FixturePeer;
using static Ferrule.Tests.Dynamic;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class InheritanceTests
{
    public static void DerivedForBase()
    {
        using var ring = new Ring(radius: 2, hole: 1);
        Assert.Equal((9.0, 9.0, 2.0, "ring"), (AreaOf(ring), ring.Area(), ring.Radius, ring.Name()));
        Assert.Equal((12.0, "circle"), (TotalArea([ring, new Circle(1)]), Classify(ring)));
        Assert.Equal("shape", Classify(new Square()));

        Assert.Equal(2, Number("Circle.radius", ring));
        Assert.Equal(12, Number("total_area", new List<Shape> { ring, new Circle(1) }));
        Assert.Equal("circle", Call("classify", ring));
        Assert.Throws<ArgumentException>(() => Call("Ring.hole", new Circle(1)), "fixture.Ring");
    }

    public static void MostDerivedClass()
    {
        Assert.Equal(1, ((Ring)MakeShape("ring")!).Hole);
        Assert.Equal(typeof(Ring), ParseShape("ring").GetType());
        Shape disc = MakeShape("disc")!;
        Assert.Equal((typeof(Circle), "disc", null), (disc.GetType(), disc.Name(), MakeShape("other")));
        Assert.Throws<ArgumentException>(() => ParseShape("other"), "fr::nullable()");

        Assert.True(Make("make_shape", "ring") is Ring { TypeKey: "fixture.Ring" });
        Assert.True(Files.Dynamic.Call<Shape>("make_shape", "ring").Retain() is Ring);
        Assert.Throws<InvalidCastException>(() => Files.Dynamic.Call<Ring>("make_shape", "circle"), "Circle");
    }

    public static void AbstractClass()
    {
        Assert.True(typeof(Shape).IsAbstract && typeof(Shape).GetConstructors().Length == 0);
        Assert.Equal(3, UnitCircle().Area());
        Assert.Throws<ArgumentException>(() => Call("area_of", Make("Shape")), "'area' is abstract");
    }

    public static void BaseFromAnotherModule()
    {
        using var scene = new Scene();
        var triangle = new Triangle(2);
        triangle.Scale(2);
        scene.Add(triangle);
        Assert.Equal((8.0, 8.0, "triangle"), (scene.Total(), triangle.Area(), triangle.Name()));
        Assert.Equal(4, ((Triangle)scene.Pop()!).Side());
        Child.Run(ReceiveAnUnknownClass);
    }

    public static void HostSubclass()
    {
        using var square = new Doubling();
        Assert.Equal((4.0, "shape", "shape"), (AreaOf(square), NameOf(square), square.Name()));
        ScaleShape(square, 3);
        square.Scale(5);
        Call("Shape.scale", square, 0.5);
        Assert.Equal(60, square.Size);
        Assert.Equal(("big circle", 3.0), (NameOf(new Big()), AreaOf(new Big())));
        Assert.Equal(("shape", 4.0), (NameOf(new Hiding()), AreaOf(new Hiding())));
        Assert.Throws<ArgumentException>(() => new OwnRing(), "Ring has no trampoline");

        using var dynamic = new DynamicDoubling();
        Call("scale_shape", dynamic, 3);
        Assert.Equal((4.0, 6.0), (Number("area_of", dynamic), Number("Shape.size", dynamic)));
        Assert.Equal("shape", Call("name_of", dynamic));
        Assert.Throws<ArgumentException>(() => new Misspelt(), "no virtual method 'aera'");
        Assert.Throws<ArgumentException>(() => new NotVirtual(), "no virtual method 'share'");
    }

    public static void MethodThatIsNotOverriddenStaysNative()
    {
        // Through .NET, the call would reach a wrapper that is closed.
        using var scene = new Scene();
        using (var square = new Square())
        {
            scene.Watch(square);
            scene.Add(square);
        }

        scene.Scale(3);
        Shape back = scene.Pop()!;
        Assert.Equal((3.0, 4.0, false), (back.Size, back.Area(), back is Square));
    }

    public static void MissingOverride()
    {
        Assert.True(typeof(Shape).GetMethod(nameof(Shape.Area))!.IsAbstract, "the compiler demands Area");
        Assert.True(typeof(Circle).GetMethod(nameof(Shape.Area)) is { IsAbstract: false, IsFinal: false });
        Assert.Throws<ArgumentException>(() => new Incomplete(), "the abstract method 'area'");
    }

    public static void OverrideError()
    {
        var mine = new TimeoutException("refused");
        Assert.True(mine == Assert.Throws<TimeoutException>(() => AreaOf(new Measured(_ => throw mine))));
        Assert.True(mine == Assert.Throws<TimeoutException>(() => AreaOnThread(new Measured(_ => throw mine))));
        Assert.True(mine == Assert.Throws<TimeoutException>(() => Call("area_of", new DynamicSquare(_ => throw mine))));
    }

    public static void DeferredError()
    {
        var mine = new TimeoutException("refused");
        using var scene = new Scene();
        scene.Watch(new Measured(_ => throw mine));
        Assert.True(mine == Assert.Throws<TimeoutException>(() => scene.WaitFor(4)));
    }

    public static void OverrideOnThread()
    {
        int caller = Environment.CurrentManagedThreadId;
        Assert.Equal(7, AreaOnThread(new Measured(self =>
        {
            Assert.True(Environment.CurrentManagedThreadId != caller);
            self.Size = 7;
            return self.Size;
        })));
        Assert.Equal(1, Number("area_on_thread", new DynamicSquare(self => Number("Shape.size", self))));
    }

    public static void AdaptedOverride()
    {
        var sampler = new Sampler();
        Assert.Equal((5.0, 6.0), (SampleSum(sampler, 3), SampleSum(new Circle(2), 3)));
        Assert.Items([0f, 5, 0], sampler.Kept!.ToArray());
        Assert.Equal(6, Number("sample_sum", new DynamicDoubling(), 3));
    }

    public static void HostObjectLifetime()
    {
        Func<Instance>[] makers = [() => new Square(), () => new DynamicSquare()];
        foreach ((string give, string? take) in new[] { ("add", "pop"), ("adopt", "disown"), ("watch", null) })
        {
            foreach (Func<Instance> make in makers)
            {
                var scene = new Scene();
                WeakReference weak = Collected.Elsewhere(() =>
                {
                    Instance square = make();
                    Call($"Scene.{give}", scene, square);
                    return new WeakReference(square);
                });
                Collected.Live();
                Assert.Equal(4, scene.Total(), give);
                Assert.True(take is null || Collected.Elsewhere(() =>
                {
                    object? back = Call($"Scene.{take}", scene);
                    Call($"Scene.{give}", scene, back);
                    return back == weak.Target;
                }));
                Collected.Live();
                Assert.Equal(4, scene.Total(), give);
                scene.Dispose();
                Assert.True(Collected.IsGone(weak), $"a shape is collected after {give}");
            }
        }
    }

    public static void HostObjectComesBackAsItself()
    {
        using var scene = new Scene();
        using var square = new Square();
        scene.Add(square);
        Shape?[] arrivals = [scene.First(), scene.Find("shape"), scene.Shapes()[0], square.Share(), scene.Pop()];
        Assert.True(arrivals.All(each => ReferenceEquals(each, square)));
        Assert.Throws<InvalidCastException>(() => Files.Dynamic.Call<Circle>("echo_any", square));
        Assert.True(!square.IsClosed);

        Shape owner = Collected.Elsewhere(() => new Square().Retain());
        Collected.Live();
        Assert.Equal((4.0, false), (owner.Area(), owner is Square));
    }

    /// <summary>Optimized code lets go of an argument after its last use, which here is before the call.</summary>
    public static void HostObjectOutlivesItsCall() => Child.RunWith(("DOTNET_TieredCompilation", "0"), PassTemporaries);

    private static void PassTemporaries(string[] args)
    {
        for (int i = 0; i < 2; i++)
        {
            Assert.Equal(8, TotalArea([new Measured(Collect), new Square()]));
            Assert.Equal(4, AreaFrom(() => new Measured(Collect)));
            Assert.Equal(8, Number("total_area", new List<Shape> { new Measured(Collect), new Square() }));
        }

        static double Collect(Measured self)
        {
            Collected.Live();
            return 4;
        }
    }

    /// <summary>In this process the peer's wrapper is unused, and another does not know of Shape.</summary>
    private static void ReceiveAnUnknownClass(string[] args)
    {
        using Module peer = Module.Load(Files.Beside("libfixture_peer.so"));
        using var scene = new Scene();
        Call("Scene.add", scene, peer.Call("Triangle", 4));
        Call("Scene.add", scene, new Unrelated.Triangle(2));
        Assert.Items([8.0, 2], scene.Shapes().Select(shape => shape.Area()));
        Assert.Equal("fixture_peer.Triangle", scene.First().TypeKey);
        Assert.Equal(2, ((Unrelated.Triangle)Make("Scene.pop", scene)).Side());
    }

    private sealed class Doubling : Square
    {
        public override void Scale(double by) => base.Scale(2 * by);
    }

    private sealed class Big() : Circle(1)
    {
        public override string Name() => $"big {base.Name()}";
    }

    private sealed class Hiding : Square
    {
        public new string Name() => $"not {base.Name()}";
    }

    private sealed class Sampler() : Circle(2)
    {
        public NDArray<float>? Kept { get; private set; }

        public override void Sample(NDArray<float> @out)
        {
            Kept = @out;
            @out[1] = 5;
        }
    }

    private sealed class OwnRing() : Ring(2, 1);

    private sealed class DynamicDoubling : DynamicSquare
    {
        [Overrides("scale")]
        public void Scale(double by) => Call("Shape.scale.base", this, 2 * by);

        [Overrides("sample")]
        public void Sample(NDArray<float> samples) => samples.Fill(2);
    }

    private sealed class Incomplete() : Instance(Files.Dynamic, "Shape");

    private sealed class Misspelt() : Instance(Files.Dynamic, "Circle", 1)
    {
        [Overrides("aera")]
        public double Area() => 4;
    }

    private sealed class NotVirtual : DynamicSquare
    {
        [Overrides("share")]
        public Instance Share() => this;
    }
}
