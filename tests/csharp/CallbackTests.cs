using System.Collections.Concurrent;
using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class CallbackTests
{
    public static void Callback()
    {
        Assert.Equal(42, Apply(x => 2 * x, 21));
        Assert.Equal(42, Files.Dynamic.Call<int>("apply", (int x) => 2 * x, 21));
        Assert.Equal((5, 6), (ApplyOptional(null, 5), ApplyOptional(x => x + 1, 5)));
        Assert.Equal(
            new Peak(4, -5), VisitPeak((peak, border, text) => peak with { Row = text.Length, Height = (int)border }));
        Assert.Equal("a1", ApplyPacked(PackedFunc.From(new Variadic(args => $"{args[0]}{args.Length}")), "a"));
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("apply", () => 1, 0), "0 arguments");
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("apply", (long x) => $"{x}", 0), "int64", "string");
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("apply", (DateTime x) => x, 0), "DateTime");
    }

    public static void CallbackError()
    {
        var thrown = new TimeoutException("too slow");
        long Thrower(long x) => throw thrown;
        long before = DestructorsRun();
        Assert.Equal(thrown, Assert.Throws<TimeoutException>(() => ApplyWitnessed(Thrower)));
        Assert.Equal(before + 1, DestructorsRun());
        Assert.Contains(thrown.StackTrace!, nameof(Thrower));
        Assert.Equal(thrown, Assert.Throws<TimeoutException>(() => Apply(x => Apply(Thrower, x), 0)));
        Assert.Equal(thrown, Assert.Throws<TimeoutException>(() => CallOnThreads(Thrower, 2, 2)));
        Assert.Equal("too slow", ErrorOf(Thrower));
        Assert.Contains(ErrorOf(_ => throw new SpeechlessException())!, nameof(SpeechlessException));
    }

    public static void CallbackOnThreads()
    {
        int calls = 0;
        long sum = CallOnThreads(
            x =>
            {
                Interlocked.Increment(ref calls);
                return x;
            },
            threads: 4,
            calls: 1000);
        Assert.Equal((4000, 4 * 499_500L), (calls, sum));
    }

    public static void StoredCallback()
    {
        WeakReference stored = Collected.Elsewhere(() =>
        {
            long amount = 2;
            Func<long, long> callback = x => x + amount;
            Store(callback);
            return new WeakReference(callback);
        });
        Collected.Live();
        Assert.Equal(42, CallStored(40));
        DropStoredOnThread();
        Assert.True(Collected.IsGone(stored));
    }

    public static void ThreadLocalCallback() => Child.Run(KeepOnEndingThreads);

    public static void DependencyCallback()
    {
        var thrown = new TimeoutException("too slow");
        Assert.Equal(42, DependencyApply(x => 2 * x, 21));
        Assert.Equal(thrown, Assert.Throws<TimeoutException>(() => DependencyApply(_ => throw thrown, 0)));
        Assert.Equal((0, 0), Uncaught());
        Child.Run(ThrowFirstThroughTheDependency);
    }

    public static void CallbackMayKeepAnArray()
    {
        NDArray<float>? kept = null;
        using (new Scope())
        {
            Assert.Equal(5, VisitArray(array => (kept = array)[1..]));
        }

        Collected.Live();
        Assert.Items([1, 2, 3], kept!);
    }

    public static void ReturnedFunction()
    {
        Func<long, long> add2 = MakeAdder(2);
        Assert.Equal((42, 30), (add2(40), Compose(x => 10 * x, add2)(1)));

        using var dynamic = (PackedFunc)Files.Dynamic.Call("make_adder", 3)!;
        Assert.Equal(4, EchoFunction(dynamic).Call<int>(1));
        Assert.Equal(4L, Files.Dynamic.Call<Variadic>("echo_function", dynamic)(1));
        Assert.Throws<ArgumentException>(() => dynamic.Call("one"), "int64");

        Action own = () => { };
        Assert.True(ReferenceEquals(own, Files.Dynamic.Call<Action>("echo_function", own)));
    }

    public static void NestedCallbacks()
    {
        using NDArray<float> a = Ramp(3);
        long Down(long n) =>
            n == 0 ? (long)Sum(a) : Files.Dynamic.Call<long>("apply", (Func<long, long>)Down, n - 1) + 1;
        Assert.Equal(103, Down(100));
    }

    public static void EndlessRecursion()
    {
        static long Forever(long x) => Apply(Forever, x);
        foreach (int stack in new[] { 8 << 20, 256 << 10 })
        {
            var task = new Task(() => Assert.Throws<FerruleException>(() => Forever(0)));
            var thread = new Thread(task.RunSynchronously, stack);
            thread.Start();
            thread.Join();
            task.GetAwaiter().GetResult();
        }
    }

    public static void AnyNumberOfArguments()
    {
        using var scope = new Scope();
        using PackedFunc total = PackedFunc.From(new Variadic(args => args.Sum(each => ((NDArray<float>)each!)[0])));
        NDArray<float> whole = NDArray.From([1f, 2]);
        foreach (int count in new[] { 0, 7, 32, 33, 1024 })
        {
            object[] arrays = [.. Enumerable.Range(0, count).Select(i => i % 2 == 0 ? whole : whole[1..])];
            Assert.Equal(count + (count / 2), total.Call<float>(arrays));
        }

        Assert.Throws<ArgumentException>(() => total.Call(new object[1025]), "1024", "1025");
    }

    public static void RegisteredFunction()
    {
        Runtime.RegisterFunction("tests.negate", (long x) => -x);
        Assert.Equal(-4, CallRegistered("tests.negate", 4));
        using PackedFunc found = Runtime.LookupFunction("tests.negate");
        Runtime.UnregisterFunction("tests.negate");
        Assert.Equal(-5, found.Call<int>(5));
        Assert.Throws<FerruleException>(() => CallRegistered("tests.negate", 4), "tests.negate");
    }

    public static async Task CallsContinueAfterAwait()
    {
        using NDArray<float> a = Ramp(3);
        float[] sums = await Task.WhenAll(Enumerable.Range(0, 50).Select(async i =>
        {
            await Task.Yield();
            return Apply(x => x + (long)Sum(a), i) - (float)i;
        }));
        Assert.True(sums.All(sum => sum == 3));
    }

    private static void KeepOnEndingThreads(string[] args)
    {
        // A thread that .NET entered too late crashes a collection once a later one has taken its memory.
        var kept = new ConcurrentBag<WeakReference>();
        long sum = 0;
        for (int round = 0; round < 5; round++)
        {
            KeepOnThreads(x => Interlocked.Add(ref sum, x), 16);
            KeepResultsOnThreads(Make, 16);
            GC.Collect();
        }

        Assert.Equal((5 * 120L, 5 * 16), (sum, kept.Count(Collected.IsGone)));

        Func<long, long> Make()
        {
            int count = kept.Count;
            Func<long, long> callback = x => x + count;
            kept.Add(new WeakReference(callback));
            return callback;
        }
    }

    private static void ThrowFirstThroughTheDependency(string[] args) =>
        Assert.Throws<TimeoutException>(() => DependencyApply(_ => throw new TimeoutException(), 0));

    private sealed class SpeechlessException : Exception
    {
        public override string Message => throw new NotSupportedException();
    }
}
