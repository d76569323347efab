using Fixture;
using static Ferrule.Tests.Dynamic;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class OwnershipTests
{
    public static void SharedArgument()
    {
        using var scene = new Scene();
        using (var circle = new Circle(1))
        {
            scene.Observe(circle);
            Assert.Equal(circle, scene.Observed());
            scene.Add(circle.Share());
            Call("Scene.add", scene, circle);
        }

        Collected.Live();
        Assert.Equal((6.0, 6.0), (scene.Total(), Number("Scene.total", scene)));
        Assert.Equal((3.0, 4.0), (AreaFrom(() => scene.Pop()!), AreaFrom(() => new Square())));
    }

    public static void UniqueArgument()
    {
        using var scene = new Scene();
        using var circle = new Circle(1);
        Style style = circle.Style;
        scene.Add(circle);
        Assert.Throws<FerruleException>(() => scene.Adopt(circle), "shared or kept");
        scene.Pop()!.Dispose();
        scene.Adopt(circle);
        Assert.Throws<FerruleException>(() => circle.Area(), "moved into a std::unique_ptr");
        Assert.Throws<FerruleException>(() => style.Level, "can no longer be used");

        Instance back = Make("Scene.disown", scene);
        Assert.Equal(3, Number("area_of", back));
        Call("Scene.adopt", scene, back);
        Assert.Throws<FerruleException>(() => Call("area_of", back), "moved into a std::unique_ptr");
    }

    public static void PointerArgument()
    {
        Assert.Equal(("nothing", "circle", "nothing"), (NameOf(null), NameOf(new Circle(1)), Call("name_of", null)));
        using var scene = new Scene();
        Assert.Throws<ArgumentException>(() => scene.Watch(null!), "got none");
        Assert.Equal(null, scene.Table);
        using var table = new Table(3);
        scene.Table = table;
        Assert.Equal(table, scene.Table);
        Assert.Throws<ArgumentException>(() => scene.Table!.Append(1), "is const");
        Assert.Throws<ArgumentException>(() => Call("scale_shape", UnitCircle(), 2), "is const");
    }

    public static void KeptArgument()
    {
        Cursor[] cursors = Collected.Elsewhere<Cursor[]>(() =>
            [new Cursor(new Table(100)), new Table(100).Cursor(), new Cursor(new Table(100)).Copy()]);
        Instance dynamic = Collected.Elsewhere(() => Make("Cursor", Make("Table", 100)));
        Window window;
        using (NDArray<double> samples = NDArray.From([1.0, 2, 3]))
        {
            window = new Window(samples[..2]);
        }

        Collected.Live();
        Assert.Items([100L, 100, 100], cursors.Select(each => each.Sum()));
        Assert.Equal((100.0, 2.0), (Number("Cursor.sum", dynamic), window.Last()));
    }

    public static void BorrowedResult()
    {
        var scene = new Scene();
        scene.Add(new Ring(2, 1));
        scene.Adopt(new Circle(1));
        Shape first = scene.First();
        first.Scale(2);
        Assert.Equal((4.0, null), (((Ring)first).Radius, scene.Find("other")));
        Assert.Throws<ArgumentException>(() => scene.Largest().Scale(2), "is const");
        Instance dynamic = Make("Scene.largest", scene);
        Assert.Equal(scene, scene.Clear());
        Assert.Throws<FerruleException>(() => first.Area(), "has changed since");
        Assert.Throws<FerruleException>(() => Call("area_of", dynamic), "has changed since");

        Style layer = scene.AddLayer();
        scene.Dispose();
        Collected.Live();
        Assert.Equal(0, layer.Level);
    }

    public static void LiveMember()
    {
        var scene = new Scene();
        scene.Style.Level = 5;
        Style style = scene.Style;
        scene.AddLayer();
        Assert.Equal(5, style.Level);
        Call("Style.level", Make("Scene.style", scene), 6);
        scene.Dispose();
        Assert.Equal(6, style.Level);
        Assert.Throws<ArgumentException>(() => UnitCircle().Style.Level = 1, "is const");
    }

    public static void LentArgument()
    {
        Shape? kept = null;
        Assert.Equal(12, LendShape(shape => (kept = shape).Scale(2)));
        Assert.Throws<FerruleException>(() => kept!.Area(), "lent to a callback");
        Assert.Equal(15, LendView(numbers => numbers[0] = 10));
        var stylist = new Stylist();
        Assert.Equal(10, RestyledLevel(stylist));
        Assert.Throws<FerruleException>(() => stylist.Kept!.Level, "lent to a callback");
        Assert.Equal(12, Number("lend_shape", (Instance shape) => Call("Shape.scale", shape, 2)));
    }

    public static void ObjectGraphStress()
    {
        (long, long) live = Collected.Live();
        long before = ObjectsAlive();
        Collected.Elsewhere(Churn);
        Assert.Equal((live, before), (Collected.Live(expected: live), ObjectsAlive()), $"The seed is {Program.Seed}.");
    }

    private static bool Churn()
    {
        Pool<Scene> scenes = new();
        Pool<Shape> shapes = new();
        Pool<Style> styles = new();
        Pool<Table> tables = new();
        Pool<Cursor> cursors = new();
        IPool[] pools = [scenes, shapes, styles, tables, cursors];
        Action<Random>[] steps =
        [
            r => scenes[r] = new Scene(),
            r => shapes[r] = MakeShape("ring"),
            r => shapes[r] = new Circle(1),
            r => shapes[r] = new Square(),
            r => shapes[r] = new Measured(self => self.Size),
            r => tables[r] = new Table(3),
            r => pools[r.Next(pools.Length)].Drop(r),
            r => pools[r.Next(pools.Length)].Close(r),
            r => scenes[r]?.Add(shapes[r]!),
            r => scenes[r]?.Adopt(shapes[r]!),
            r => scenes[r]?.Watch(shapes[r]!),
            r => Call("Scene.table", scenes[r], tables[r]),
            r => Call("Scene.watch", scenes[r], new DynamicSquare()),
            r => scenes[r]?.Clear(),
            r => Assert.True(scenes[r]?.Total() is null or >= 0),
            r => shapes[r] = scenes[r]?.Pop(),
            r => shapes[r] = scenes[r]?.Disown(),
            r => shapes[r] = scenes[r]?.First(),
            r => styles[r] = scenes[r]?.AddLayer(),
            r => styles[r] = scenes[r]?.Layers().LastOrDefault(),
            r => styles[r] = scenes[r]?.Style,
            r => styles[r] = shapes[r]?.Style,
            r => Call("Style.dashes", styles[r], new int[r.Next(9)]),
            r => Assert.True(styles[r]?.Dashes.Sum() is null or 0),
            r => Assert.True(AreaOf(shapes[r]!) is 1 or 3 or 4 or 9),
            r => cursors[r] = new Cursor(tables[r]!),
            r => cursors[r] = cursors[r]?.Copy(),
            r => tables[r]?.Append(1),
            r => Assert.True(cursors[r]?.Sum() is null or >= 3),
        ];
        int count = Program.IsFull ? 30_000 : 2000;
        int succeeded = 0;
        Threads.Run(8, thread =>
        {
            var random = new Random(Program.Seed + thread);
            for (int i = 0; i < count; i++)
            {
                if (random.Next(400) == 0)
                {
                    GC.Collect();
                }

                try
                {
                    steps[random.Next(steps.Length)](random);
                    Interlocked.Increment(ref succeeded);
                }
                catch (Exception refusal) when (IsRefusal(refusal))
                {
                    // A step may meet what another thread has closed, changed or given away.
                }
            }
        });
        Assert.True(succeeded > 4 * count, $"most steps succeed, not just {succeeded}");
        return true;
    }

    private static bool IsRefusal(Exception exception) =>
        exception is FerruleException or ArgumentException or ObjectDisposedException
        && !exception.Message.Contains("collected", StringComparison.Ordinal)
        && !exception.Message.Contains("thread", StringComparison.Ordinal);

    private interface IPool
    {
        void Drop(Random random);

        void Close(Random random);
    }

    /// <summary>Objects of one kind, which any thread may take, replace, close or drop.</summary>
    private sealed class Pool<T> : IPool
        where T : Instance
    {
        private readonly T?[] _slots = new T?[6];

        public T? this[Random random]
        {
            get => _slots[random.Next(_slots.Length)];
            set => _slots[random.Next(_slots.Length)] = value;
        }

        public void Drop(Random random) => this[random] = null;

        public void Close(Random random) => this[random]?.Dispose();
    }

    private sealed class Stylist : Square
    {
        public Style? Kept { get; private set; }

        public override void Restyle(Style style)
        {
            base.Restyle(style);
            Kept = style;
            style.Level += 9;
        }
    }
}
