using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class StreamTests
{
    public static async Task StreamItems()
    {
        Assert.Items([0, 1, 2], CountUp(3));
        Assert.Items([], CountUp(0));
        Assert.Items([0, 1, 2], await All(CountUp(3)));
        Assert.Items(["é", "b"], await All(Files.Dynamic.Call<IAsyncEnumerable<string>>("words", "é b")));
        Assert.Items([0L, 1L], (Stream<object?>)Dynamic.Call("count_up", 2)!);
        Assert.Items([null, new Peak(1, 2)], StreamPeaks([null, new Peak(1, 2)]));
        Assert.Items([2, 3], StreamRows(NDArrayTests.Counting(2, 2)).Last());
        Assert.Items([4, 6], CountUp(4).Skip(2).Select(each => 2 * each));
        Assert.Items([1], from each in CountUp(3) where each == 1 select each);

        long made = ItemsMade();
        Stream<long> once = CountUp(2);
        Assert.Equal(made, ItemsMade());
        Assert.Equal(1, once.Sum());
        Assert.Throws<InvalidOperationException>(() => once.Sum(), "once");
        Assert.Equal(3, LendStream(3, items => items.Sum()));
    }

    public static async Task StreamLeftEarly()
    {
        long made = ItemsMade();
        Assert.Items([0, 1], CountUp(-1).Take(2));
        await foreach (long item in CountUp(-1))
        {
            Assert.Equal((0, 1), (item, SourcesAlive()));
            break;
        }

        Stream<long> closed = CountUp(-1);
        closed.Dispose();
        Assert.Equal((0, made + 3), (SourcesAlive(), ItemsMade()));
        Assert.Throws<ObjectDisposedException>(() => closed.First());

        Assert.True(Collected.IsGone(Collected.Elsewhere(() => new WeakReference(CountUp(-1)))));
        Collected.Live();
        Assert.Equal(0, SourcesAlive());
    }

    public static void StreamError()
    {
        Func<Stream<long>, IEnumerable<long>>[] ways = [items => items, items => items.ToBlockingEnumerable()];
        foreach (Func<Stream<long>, IEnumerable<long>> way in ways)
        {
            using IEnumerator<long> items = way(CountUp(5, failAt: 2)).GetEnumerator();
            Assert.True(items.MoveNext() && items.MoveNext() && items.Current == 1);
            Assert.Throws<ArgumentException>(() => items.MoveNext(), "no item 2");
            Assert.Equal(0, SourcesAlive());
        }

        Assert.Throws<InvalidCastException>(() => Files.Dynamic.Call<Stream<string>>("count_up", 1).First());
    }

    public static void StreamKeepsSource()
    {
        Stream<long> entries;
        Stream<NDArray<float>> rows;
        using (var worker = new Worker())
        using (NDArray<float> matrix = NDArrayTests.Counting(3, 2))
        {
            worker.Add(7);
            entries = worker.Entries();
            rows = StreamRows(matrix[1.., ..]);
        }

        Stream<string> words = Words(string.Join(' ', "short", "lived"));
        Collected.Live();
        Assert.Items([7], entries);
        Assert.Items([2, 3, 4, 5], rows.ToList().SelectMany(row => row));
        Assert.Items(["short", "lived"], words);
    }

    public static async Task StreamStopped()
    {
        Func<Gate, CancellationToken, List<long>, Task>[] ways =
        [
            (gate, token, seen) => Task.Run(() => seen.AddRange(Stall(gate, 2, token)), token),
            (gate, token, seen) => Task.Run(
                () => Runtime.WithCancellation(() => seen.AddRange(Stall(gate, 2)), token), token),
            (gate, token, seen) => All(Stall(gate, 2), seen, token),
            (gate, token, seen) => All(Stall(gate, 2, token), seen),
            (gate, token, seen) => All(Files.Dynamic.Call<Stream<long>>("stall", gate, 2), seen, token),
        ];
        foreach (var way in ways)
        {
            using var gate = new Gate();
            using var source = new CancellationTokenSource();
            List<long> seen = [];
            Task pulling = way(gate, source.Token, seen);
            gate.WaitFor(1);
            source.Cancel();
            await Assert.Cancelled(pulling, source.Token);
            Assert.Items([0, 1], seen);
        }

        // One that takes no token stops between its items.
        using var between = new CancellationTokenSource();
        IEnumerable<long> endless = CountUp(-1).Select(item =>
        {
            between.Cancel();
            return item;
        });
        Assert.Throws<OperationCanceledException>(() => Runtime.WithCancellation(endless.Count, between.Token));
        Assert.Equal(0, SourcesAlive());
    }

    public static void StreamParameter()
    {
        int ended = 0;
        var failure = new TimeoutException();
        Assert.Equal((6, 3, 1), (SumStream([1, 2, 3]), SumStream(Endless(), most: 3), ended));
        Assert.Equal((3, 2), (Dynamic.Number("sum_stream", Endless(), 3), ended));
        Assert.Equal((3, 3), (SumStream(CountUp(3)), Dynamic.Number("sum_stream", new[] { 1, 2 })));
        Assert.Equal((3, 3), (SumStream(NDArray.From([1L, 2])), SumStream(new Series([1, 2]))));
        Assert.Equal(1, Dynamic.Number("sum_stream", Later()));
        Assert.Equal(failure, Assert.Throws<TimeoutException>(() => SumStream(Endless().Select(Fail))));
        Assert.Throws<ArgumentException>(() => Dynamic.Call("sum_stream", Endless().Select(_ => "text")), "string");
        Assert.Throws<ArgumentException>(() => SumStream(null!), "items");
        Assert.Equal(4, ended);

        Assert.Items([0, 1, 16], Squares(Squares(Endless())).Take(3));
        Assert.Equal(5, ended);

        long Fail(long item) => throw failure;

        IEnumerable<long> Endless()
        {
            try
            {
                for (long i = 0; ; i++)
                {
                    yield return i;
                }
            }
            finally
            {
                ended++;
            }
        }

        static async IAsyncEnumerable<long> Later()
        {
            await Task.Yield();
            yield return 1;
        }
    }

    public static void LongStream() => Resident.Run(PullAMillion);

    private static void PullAMillion(string[] args)
    {
        const long Million = 1_000_000;
        (long Objects, long) early = default;
        long sum = 0;
        foreach (long item in CountUp(Million))
        {
            sum += item;
            early = item == 10 ? Runtime.Live() : early;
            Assert.True(item != Million - 1 || Runtime.Live() == early);
        }

        Assert.Equal((Million * (Million - 1) / 2, sum), (sum, SumStream(CountUp(Million).Select(each => each))));
        Resident.StayedUnder(120);
    }

    private static async Task<List<T>> All<T>(
        IAsyncEnumerable<T> items, List<T>? seen = null, CancellationToken token = default)
    {
        seen ??= [];
        await foreach (T item in items.WithCancellation(token))
        {
            seen.Add(item);
        }

        return seen;
    }
}
