using static Fixture.FixtureModule;

namespace Ferrule.Tests;

/// <summary>Managed memory for a view, and views that calls take again and again.</summary>
internal static class SpanTests
{
    private const int Often = 200;

    public static void SpanIsPinnedNotCopied()
    {
        float[] values = [1, 2, 3];
        Assert.Equal((6, 5, 0, 3), (Sum(values), Sum(values.AsSpan(1)), Sum(Span<float>.Empty), Sum([1, 2])));
        Fill(values.AsSpan(..2), 7);
        Assert.Items([7, 7, 3], values);
        Span<float> total = stackalloc float[3];
        AddInto(values, values, total);
        Assert.Items([14, 14, 6], total.ToArray());
        Assert.Equal(("float32 vector", "float64 vector"), (Which(values), Which(new double[1])));
        Assert.Throws<ArgumentException>(() => AddInto(values, new float[2], values), "add_into", "'b'");
        Assert.Throws<ArgumentException>(() => FirstOfThree(new float[4]), "point", "3", "4");
    }

    public static void SpanStaysPutWhileTheHeapIsCompacted()
    {
        bool done = false;
        Threads.Run(2, thread =>
        {
            for (int i = 0; thread == 0 ? i < 300 : !Volatile.Read(ref done); i++)
            {
                if (thread == 1)
                {
                    GC.Collect(0, GCCollectionMode.Forced, blocking: true, compacting: true);
                    Thread.Yield();
                    continue;
                }

                float[] values = new float[20_000];
                Fill(values, i);
                Volatile.Write(ref done, i == 299 || values.AsSpan().ContainsAnyExcept(i));
                Assert.True(!values.AsSpan().ContainsAnyExcept(i));
            }
        });
    }

    public static void FlatArrayTakesAShape()
    {
        float[] data = [0, 1, 2, 3, 4, 5];
        using NDArray<float> image = NDArray.Wrap(data, 2, 3);
        Scale(image[1.., ..], 2);
        Assert.Items([0, 1, 2, 6, 8, 10], data);
        Assert.Throws<ArgumentException>(() => NDArray.Wrap(data, 2, 2), "[2, 2]", "6");
    }

    public static void ViewThatIsOftenPassedStillEndsWithItsParents()
    {
        var before = Runtime.Live();
        foreach (int closed in Enumerable.Range(0, 3))
        {
            using NDArray<float> root = Ramp(4);
            NDArray<float> parent = root[1..];
            NDArray<float>[] chain = [root, parent, parent[1..].ReadOnly()];
            var open = Runtime.Live();
            Threads.Run(2, _ => Assert.True(Enumerable.Range(0, Often).All(_ => Sum(chain[2]) == 5)));
            Assert.Equal(open, Runtime.Live());
            Assert.Throws<ArgumentException>(() => Fill(chain[2], 0), "read-only");
            chain[closed].Dispose();
            Assert.Throws<ObjectDisposedException>(() => Sum(chain[2]));
            Assert.Throws<ObjectDisposedException>(() => Files.Dynamic.Call("sum", chain[2]));
        }

        Assert.Equal(before, Runtime.Live());
    }

    public static void ManyViewsOfOneArrayKeepFewNativeObjects()
    {
        using NDArray<float> root = Ramp(100);
        using PackedFunc live = Runtime.LookupFunction("ferrule.live");
        long before = live.Call<long[]>()[0];
        NDArray<float>[] views = [.. Enumerable.Range(0, 100).Select(i => root[i..(i + 1)])];
        for (int i = 0; i < Often * views.Length; i++)
        {
            Assert.True(Sum(views[i % views.Length]) == i % views.Length);
        }

        Assert.True(live.Call<long[]>()[0] - before is > 0 and <= 8);
    }
}
