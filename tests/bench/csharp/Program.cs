using System.Diagnostics;
using System.Runtime;
using System.Text.Json;

namespace Ferrule.Bench;

/// <summary>Times each case's sides in turn, round after round. The argument is the number of rounds.</summary>
internal static class Program
{
    private const int Calls = 100_000;
    private const long Kilobyte = 1 << 10;
    private const long Gigabyte = 1 << 30;

    private static int s_rounds;

    private static void Main(string[] args)
    {
        s_rounds = int.Parse(args[0]);
        using var scope = new Scope();
        Buffer[] buffers = [new(1), new(2), new(4)];
        Action raw = Loop(new RawArrays(buffers[0], buffers[1], buffers[2]));
        Action guarded = Loop(new SafeHandleArrays(buffers[0], buffers[1], buffers[2]));
        Action add = Loop(new FerruleAdd(40, 2));
        Action arrays = Arrays(Kilobyte, array => array);
        Action views = Arrays(Kilobyte, array => array[1..]);

        Compare("add", ("ferrule", add), ("P/Invoke", Loop(new PeerAdd(40, 2))));
        Compare("three arrays", ("ferrule", arrays), ("SafeHandle P/Invoke", guarded), ("raw P/Invoke", raw));
        Compare("three views", ("ferrule", views), ("SafeHandle P/Invoke", guarded));
        Compare("three arrays, two threads", ("ferrule", Twice(arrays)), ("SafeHandle P/Invoke", Twice(guarded)));
        Compare("three arrays of 1 GB", ("ferrule", Arrays(Gigabyte, array => array)), ("ferrule, 1 KB", arrays));
        foreach ((string name, Action loop) in new[] { ("add", add), ("three arrays", arrays), ("three views", views) })
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            loop();
            Print(
                $"{name}, garbage",
                "ferrule",
                "bytes",
                [(GC.GetAllocatedBytesForCurrentThread() - before) / (double)Calls]);
        }
    }

    private static Action Arrays(long bytes, Func<NDArray<float>, NDArray<float>> pass)
    {
        NDArray<float> Make(float first)
        {
            NDArray<float> array = pass(NDArray.Zeros<float>(bytes / sizeof(float)));
            array[0] = first;
            return array;
        }

        return Loop(new FerruleArrays(Make(1), Make(2), Make(4)));
    }

    private static Action Loop<T>(T side)
        where T : struct, ISide => () =>
    {
        double expected = side.Expected;
        for (int i = 0; i < Calls; i++)
        {
            if (side.Call() != expected)
            {
                throw new InvalidOperationException($"{typeof(T).Name} gave a wrong result.");
            }
        }
    };

    private static Action Twice(Action loop) => () =>
    {
        var other = new Thread(loop.Invoke);
        other.Start();
        loop();
        other.Join();
    };

    private static void Compare(string name, params (string Name, Action Loop)[] sides)
    {
        // The JIT has reached its last tier once it has been idle for a while.
        for (long compiled = 0; compiled != JitInfo.GetCompiledMethodCount();)
        {
            compiled = JitInfo.GetCompiledMethodCount();
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 600;)
            {
                Array.ForEach(sides, side => side.Loop());
            }
        }

        double[][] samples = Array.ConvertAll(sides, _ => new double[s_rounds]);
        for (int round = 0; round < s_rounds; round++)
        {
            for (int i = 0; i < sides.Length; i++)
            {
                long start = Stopwatch.GetTimestamp();
                sides[i].Loop();
                samples[i][round] = Stopwatch.GetElapsedTime(start).TotalNanoseconds / Calls;
            }
        }

        for (int i = 0; i < sides.Length; i++)
        {
            Print(name, sides[i].Name, "ns", samples[i]);
        }
    }

    private static void Print(string name, string side, string unit, double[] samples) =>
        Console.WriteLine(JsonSerializer.Serialize(new { @case = $"C#, {name}", side, unit, samples }));
}
