using System.Diagnostics;
using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class StressTests
{
    /// <summary>Enough for a view to get a native array of its own.</summary>
    private const int StandInUses = 70;

    private static readonly Worker?[] Workers = new Worker?[2];

    public static void Stress() =>
        Console.WriteLine($"     {Resident.Run(Race, $"{Program.Seed}", $"{Program.StressSeconds}")}");

    /// <summary>Eight threads share a few slots, so that most uses race with another's close.</summary>
    private static void Race(string[] args)
    {
        Nothing();
        var before = Runtime.Live();
        var slots = new NDArray<float>?[16];
        var clock = Stopwatch.StartNew();
        long steps = 0;
        Threads.Run(8, thread =>
        {
            var random = new Random(int.Parse(args[0]) + thread);
            for (int i = 0; i < 1000 || clock.Elapsed.TotalSeconds < double.Parse(args[1]); i++)
            {
                try
                {
                    Step(random, slots);
                    Interlocked.Increment(ref steps);
                }
                catch (ObjectDisposedException)
                {
                    // Another thread closed it first.
                }
            }
        });
        Array.Clear(slots);
        Array.Clear(Workers);
        Assert.Equal(before, Collected.Live(expected: before));
        Console.Write($"{steps} steps; ");
        Resident.StayedUnder(300);
    }

    /// <summary>Every array in a slot holds only ones.</summary>
    private static void Step(Random random, NDArray<float>?[] slots)
    {
        ref NDArray<float>? slot = ref slots[random.Next(slots.Length)];
        NDArray<float>? a = Volatile.Read(ref slot);
        switch (a is null || a.IsClosed ? 0 : random.Next(18))
        {
            case 0:
                float[] ones = [.. Enumerable.Repeat(1f, random.Next(1, 2000))];
                slot = random.Next(2) == 0 ? NDArray.Wrap(ones) : NDArray.From(ones);
                break;
            case 1:
                slot = a![Slice.Step(random.Next(2) == 0 ? -1 : 2)];
                break;
            case 2:
                slot = a!.Retain();
                break;
            case 3:
                a!.Dispose();
                break;
            case 4:
                Assert.Equal(a!.Size, Apply(_ => (long)Sum(a), 0));
                break;
            case 5:
                Assert.Equal(a!.Size, VisitArray(_ => a));
                break;
            case 6:
                using (var scope = new Scope())
                {
                    using Lease<float> lease = a!.Copy().Lease();
                    slot = scope.Keep((NDArray<float>)EchoArray(a));
                    Assert.True(!lease.Span.ContainsAnyExcept(1f));
                }

                break;
            case 7 when random.Next(200) == 0:
                GC.Collect(random.Next(3));
                break;
            case 8 when random.Next(50) == 0:
                Assert.Equal(2 * a!.Size, CallOnThreads(_ => (long)Sum(a), 2, 1));
                break;
            case 9 when random.Next(20) == 0:
                PassLargeValues(random);
                break;
            case 10 when random.Next(20) == 0:
                NDArray.Zeros<byte>(1 << 20).Fill(1);
                NDArray.Zeros<string>(4).Fill(new string('x', 100_000));
                break;
            case 11:
                new Tracker().Push(a!);
                Assert.Equal(3, MakeAdder(1)(2));
                break;
            case 12 when random.Next(100) == 0:
                Threads.Run(2, _ => Assert.Equal(3, Sum(Ramp(3))));
                KeepOnThreads(x => x, 2);
                break;
            case 13 when random.Next(10) == 0:
                CancelAtSomeMoment(random, a!);
                break;
            case 14:
                Assert.Equal(a!.Size, (long)Enumerable.Range(0, StandInUses).Average(_ => Sum(a)));
                break;
            default:
                Assert.Equal((a!.Size, 1f), ((long)Sum(a), a[random.NextInt64(a.Size)]));
                break;
        }
    }

    /// <summary>The calls share a few guarded objects, so that many are stopped as they wait.</summary>
    private static void CancelAtSomeMoment(Random random, NDArray<float> a)
    {
        ref Worker? slot = ref Workers[random.Next(Workers.Length)];
        Worker worker = Volatile.Read(ref slot) is { IsClosed: false } open ? open : slot = new Worker();
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        CancellationToken token = source.Token;
        Task call = random.Next(8) switch
        {
            0 => worker.WorkAsync(gate, token),
            1 => worker.AddAsync(1, token),
            2 => Threads.Start(() => worker.Work(gate, token)),
            3 => Threads.Start(() => Runtime.WithCancellation(() => worker.Drain().Sum(), token)),
            4 => WaitForStopAsync(gate, token),
            5 => DoubledAfterAsync(gate, a.Cast<double>(), token),
            6 => CallBackAsync(() => SumTo(1L << 62, token), token),
            _ => Pull(Stall(gate, random.Next(4)), token),
        };
        Thread.SpinWait(random.Next(1 << random.Next(14)));
        if (random.Next(8) == 0)
        {
            worker.Dispose();
        }

        source.Cancel();
        gate.Open();
        try
        {
            call.GetAwaiter().GetResult();
        }
        catch (OperationCanceledException exception)
        {
            Assert.Equal(token, exception.CancellationToken);
        }
        catch (FerruleException exception) when (exception.Message.Contains("has changed since"))
        {
            // Another thread's call came between two pulls of the drain.
        }

        static async Task Pull(IAsyncEnumerable<long> items, CancellationToken token)
        {
            long next = 0;
            await foreach (long item in items.WithCancellation(token))
            {
                Assert.Equal(next++, item);
            }
        }
    }

    private static void PassLargeValues(Random random)
    {
        int[] list = [.. Enumerable.Range(0, random.Next(20_000))];
        Dictionary<long, string> map = list.Take(2000).ToDictionary(key => (long)key, key => $"{key}");
        string text = new('é', 10 * list.Length);
        Assert.True(EchoList(list).SequenceEqual(list) && EchoString(text) == text);
        Assert.True(EchoIntMap(map).SequenceEqual(map));
    }
}
