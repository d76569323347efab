using System.Diagnostics;
using Costs;

namespace Ferrule.Bench;

// Lists of numbers, and long calls.
internal static partial class Program
{
    private static void Lists()
    {
        const int Million = 1_000_000;
        double[] array = [.. Enumerable.Repeat(1.0, Million)];
        List<double> list = [.. array];
        double[] target = new double[Million];
        (string, Action) copy = ("array copy", () => array.CopyTo(target, 0));

        // The cast holds for any version of C#, the newest of which would take an array as a span.
        In("an array", () => CostsModule.Ends((IReadOnlyList<double>)array));
        In("a span", () => CostsModule.Ends(array.AsSpan()));
        In("a List", () => CostsModule.Ends(list));
        Compare(
            "a million doubles out",
            1,
            ("ferrule", () => Require(CostsModule.Ones(Million)[Million - 1] == 1)),
            ("array clone", () => Require(((double[])array.Clone())[Million - 1] == 1)));

        void In(string form, Func<double> ends) =>
            Compare($"a million doubles in, as {form}", 1, ("ferrule", () => Require(ends() == 2)), copy);
    }

    private static void LongCalls()
    {
        const int Items = 10_000;
        const int Awaits = 500;
        Compare(
            "an item of a stream",
            Items,
            ("ferrule", () => Require(CostsModule.Count(Items).Sum() == Total(Items))),
            ("C# iterator", () => Require(Count(Items).Sum() == Total(Items))));
        Compare(
            "an awaited item of a stream",
            Awaits,
            ("ferrule", () => Require(SumAsync(CostsModule.Count(Awaits)).Result == Total(Awaits))),
            ("async iterator over Task.Run", () => Require(SumAsync(CountAsync(Awaits)).Result == Total(Awaits))));
        Compare(
            "an async call",
            Awaits,
            ("ferrule", () => AddEach(i => CostsModule.AddSlowlyAsync(i, 2)).Wait()),
            ("Task.Run", () => AddEach(i => Task.Run(() => Peer.Add(i, 2))).Wait()));

        TimeToStop("a call", token => OnThread(() => CostsModule.Poll(token)));
        TimeToStop("any call", token => OnThread(() => Runtime.WithCancellation(CostsModule.Poll, token)));
        TimeToStop("an async call", CostsModule.PollAsync);

        static long Total(long n) => n * (n + 1) / 2;

        static Task OnThread(Action body) => Task.Factory.StartNew(body, TaskCreationOptions.LongRunning);

        static async Task AddEach(Func<long, Task<long>> addTwo)
        {
            for (long i = 0; i < Awaits; i++)
            {
                Require(await addTwo(i) == i + 2);
            }
        }
    }

    /// <summary>From a cancellation, at a random moment of a call that polls every millisecond, to its end.</summary>
    private static void TimeToStop(string name, Func<CancellationToken, Task> start)
    {
        var random = new Random(1);
        double[] samples = new double[s_rounds];
        for (int round = 0; round < s_rounds; round++)
        {
            using var source = new CancellationTokenSource();
            Task call = start(source.Token);
            SpinWait.SpinUntil(CostsModule.IsPolling);
            Thread.SpinWait(random.Next(50_000));
            long begin = Stopwatch.GetTimestamp();
            source.Cancel();
            Task.WaitAny(call);
            samples[round] = Stopwatch.GetElapsedTime(begin).TotalMilliseconds;
            Require(call.IsCanceled || call.Exception?.InnerException is OperationCanceledException);
        }

        Print($"stop {name}", "ferrule", "ms", samples);
    }

    private static IEnumerable<long> Count(long n)
    {
        for (long i = 1; i <= n; i++)
        {
            yield return i;
        }
    }

    private static async IAsyncEnumerable<long> CountAsync(long n)
    {
        for (long i = 0; i < n; i++)
        {
            yield return await Task.Run(() => Peer.Add(i, 1));
        }
    }

    private static async Task<long> SumAsync(IAsyncEnumerable<long> items)
    {
        long sum = 0;
        await foreach (long item in items)
        {
            sum += item;
        }

        return sum;
    }
}
