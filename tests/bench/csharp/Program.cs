using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Text.Json;
using Costs;

namespace Ferrule.Bench;

/// <summary>Times each case's sides in turn, round after round. The argument is the number of rounds.</summary>
internal static partial class Program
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
        Action spans = Loop(new FerruleSpans([1], [2], [4]));

        Compare("add", ("ferrule", add), ("P/Invoke", Loop(new PeerAdd(40, 2))));
        Compare("three arrays", ("ferrule", arrays), ("SafeHandle P/Invoke", guarded), ("raw P/Invoke", raw));
        Compare("three views", ("ferrule", views), ("SafeHandle P/Invoke", guarded));
        Compare("slice and pass three views", ("ferrule", FreshViews()), ("SafeHandle P/Invoke", guarded));
        Compare("three spans", ("ferrule", spans), ("P/Invoke", Loop(new PeerSpans([1], [2], [4]))));
        Compare("three arrays, two threads", ("ferrule", Twice(arrays)), ("SafeHandle P/Invoke", Twice(guarded)));
        Compare("three arrays of 1 GB", ("ferrule", Arrays(Gigabyte, array => array)), ("ferrule, 1 KB", arrays));
        Garbage(("add", add), ("three arrays", arrays), ("three views", views), ("three spans", spans));
        Objects(add);
        Lists();
        LongCalls();
    }

    /// <summary>A free function is timed beside the members, as the cost of a call without an object.</summary>
    private static void Objects(Action add)
    {
        using var counter = new Counter(40);
        using PeerCounter peer = Peer.NewCounter(40);
        using var next = new Next();
        Action method = Loop(new FerruleMethod(counter));
        Action peerMethod = Loop(new PeerMethod(peer));
        Action property = Loop(new FerruleProperty(counter));
        Action overrides = Steps(n => CostsModule.SumSteps(next, n));
        const string Guarded = "SafeHandle P/Invoke";
        (string, Action) free = ("our free function", add);

        Compare("method", ("ferrule", method), (Guarded, peerMethod), free);
        Compare("property", ("ferrule", property), (Guarded, Loop(new PeerProperty(peer))), free);
        Compare(
            "make, read and dispose an object",
            ("ferrule", Loop(default(FerruleConstructor))),
            (Guarded, Loop(default(PeerConstructor))));
        Compare("override", ("ferrule", overrides), ("P/Invoke", Steps(new PeerNext().SumSteps)));
        Compare(
            "const method, two threads",
            ("ferrule", Twice(method)),
            (Guarded, Twice(peerMethod)),
            ("one thread", method));
        Garbage(("method", method), ("property", property), ("override", overrides));
    }

    private static void Garbage(params (string Name, Action Loop)[] cases)
    {
        foreach ((string name, Action loop) in cases)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            loop();
            double bytes = (GC.GetAllocatedBytesForCurrentThread() - before) / (double)Calls;
            Print($"{name}, garbage", "ferrule", "bytes", [bytes]);
        }
    }

    /// <summary>One call of native code, which makes all the calls back.</summary>
    private static Action Steps(Func<long, long> sum) => () =>
    {
        if (sum(Calls) != (long)Calls * (Calls + 1) / 2)
        {
            throw new InvalidOperationException("An override gave a wrong result.");
        }
    };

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

    /// <summary>It includes the slicing, since a view that is passed again and again gets a native array.</summary>
    private static Action FreshViews()
    {
        NDArray<float>[] roots = [NDArray.From([0f, 1]), NDArray.From([0f, 2]), NDArray.From([0f, 4])];
        return () =>
        {
            for (int i = 0; i < Calls; i++)
            {
                Require(CostsModule.FirstSum(roots[0][1..], roots[1][1..], roots[2][1..]) == 7);
            }
        };
    }

    private static void Require(bool isRight, [CallerArgumentExpression(nameof(isRight))] string text = "")
    {
        if (!isRight)
        {
            throw new InvalidOperationException($"A wrong result: {text}");
        }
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

    private static void Compare(string name, params (string Name, Action Loop)[] sides) => Compare(name, Calls, sides);

    private static void Compare(string name, int calls, params (string Name, Action Loop)[] sides)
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
                samples[i][round] = Stopwatch.GetElapsedTime(start).TotalNanoseconds / calls;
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
