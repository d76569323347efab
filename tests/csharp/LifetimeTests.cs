using System.Buffers;
using System.Diagnostics;
using System.Runtime.InteropServices;
using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class LifetimeTests
{
    public static void CloseTwice()
    {
        NativeObject[] objects =
        [
            Ramp(3),
            Ramp(3)[1..],
            new Tracker(),
            Files.Dynamic.Function("add"),
            Files.Dynamic.Retain(),
        ];
        foreach (NativeObject each in objects)
        {
            each.Dispose();
            each.Dispose();
            Assert.True(each.IsClosed);
            Assert.Throws<ObjectDisposedException>(() => EchoAny(each));
            Assert.Throws<ObjectDisposedException>(() => EchoAny(new[] { each }));
        }

        foreach (NDArray<float> array in objects.OfType<NDArray<float>>())
        {
            Assert.Throws<ObjectDisposedException>(() => array[0]);
            Assert.Throws<ObjectDisposedException>(() => array[0] = 1);
            Assert.Throws<ObjectDisposedException>(() => array[..]);
            Assert.Throws<ObjectDisposedException>(() => AddInto(Ramp(3), array, array));
            Assert.Throws<ObjectDisposedException>(array.Lease);
            Assert.Throws<ObjectDisposedException>(array.Retain);
        }

        Assert.Throws<ObjectDisposedException>(() => ((PackedFunc)objects[3]).Call(1, 2));
        Assert.Throws<ObjectDisposedException>(() => ((Module)objects[4]).Name);
    }

    public static void CloseEndsViewsButNotParentsOrOwners()
    {
        NDArray<float> root = Ramp(6);
        NDArray<float> view = root[1..];
        NDArray<float> inner = view[1..][1..];
        NDArray<float> sibling = root[2..];
        using NDArray<float> owner = inner.Retain();
        view.Dispose();
        Assert.Equal((true, false, false), (inner.IsClosed, sibling.IsClosed, root.IsClosed));
        root.Dispose();
        Assert.True(sibling.IsClosed);
        Assert.Items([3, 4, 5], owner);
    }

    public static void RecordDisposesWhatItsFieldsHold()
    {
        NDArray<float>[] arrays = [Ramp(1), Ramp(1), Ramp(1), Ramp(1)];
        var map = new Dictionary<string, NDArray> { ["key"] = arrays[2] };
        Interop.Fields.Dispose([arrays[0], null, new[] { (1, arrays[1]) }, map, new Affine.Results(arrays[3])]);
        Assert.Items([true, true, true, true], arrays.Select(array => array.IsClosed));
    }

    public static void ArrayOutlivesTheOnlyThreadThatUsedIt()
    {
        // Later threads take over the memory in which ended ones kept their hazards.
        for (int round = 0; round < 20; round++)
        {
            NDArray<float> a = Collected.Elsewhere(() => OwnedZeros(4));
            Collected.Live();
            Threads.Run(2, _ => Assert.Equal(0, Sum(a)));
            Threads.Run(1, _ => a.Dispose());
            Assert.Equal(0, OwnersAlive());
        }
    }

    public static void ViewKeepsItsParentFromBeingCollected()
    {
        NDArray<float> view = Collected.Elsewhere(() => Ramp(1000)[^1..]);
        Collected.Live();
        Assert.Equal(999, view[0]);
    }

    public static void LeaseOutlivesItsArray()
    {
        NDArray<float> a = OwnedZeros(4);
        Lease<float> lease = a.Lease();
        Memory<float> memory = lease.Memory;
        a.Dispose();
        lease.Span[3] = 7;
        Assert.Equal((7f, 1L), (memory.Span[3], OwnersAlive()));
        using (MemoryHandle pin = memory.Pin())
        {
            lease.Dispose();
            lease.Dispose();
            Assert.Throws<ObjectDisposedException>(() => memory.Span[3]);
            Assert.Equal(1, OwnersAlive());
        }

        Assert.Equal(0, OwnersAlive());
    }

    public static void CloseDuringACallFreesAfterIt()
    {
        Action<NativeObject>[] closers = [probe => probe.Dispose(), probe => Threads.Run(1, _ => probe.Dispose())];
        foreach (Action<NativeObject> close in closers)
        {
            var probe = new Probe();
            probe.ReadWith(() =>
            {
                close(probe);
                Nothing();
                Assert.Equal((true, 1L), (probe.IsClosed, ProbesAlive()));
            });
            Assert.Equal(0, ProbesAlive());
        }
    }

    public static void CloseWhileCalling()
    {
        for (int round = 0; round < 30; round++)
        {
            // The release action spoils the memory, so any later read gives a wrong sum.
            float[] values = GC.AllocateArray<float>(20_000, pinned: true);
            Array.Fill(values, 1);
            nint address = Marshal.UnsafeAddrOfPinnedArrayElement(values, 0);
            NDArray<float> a = UnsafeArrays.Wrap<float>(
                address, [values.Length], release: () => Array.Fill(values, float.NaN));
            int calls = 0;
            Threads.Run(8, thread => Assert.Throws<ObjectDisposedException>(() =>
            {
                NDArray<float> used = thread % 2 == 0 ? a : a[Slice.Flip];
                while (true)
                {
                    Assert.Equal((20_000f, 1f), (Sum(used), used[^1]));
                    if (Interlocked.Increment(ref calls) == 10 + (20 * round))
                    {
                        a.Dispose();
                    }
                }
            }));
            Assert.True(float.IsNaN(values[0]));
        }
    }

    public static void ExitWhileCalling() => Assert.Equal("at exit: error", Child.Run(ExitAmidCalls));

    public static void ModuleDropped() => Assert.Equal("3 42", Child.Run(UseWhatAModuleLeft));

    public static void NoLeaks()
    {
        using NDArray<float> a = Ramp(4);
        var before = Runtime.Live();
        for (int i = 0; i < 1_000_000; i++)
        {
            Assert.True(a[i & 3] == (i & 3));
        }

        for (int i = 0; i < (Program.IsFull ? 100_000 : 5000); i++)
        {
            Ramp(4).Dispose();
            Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("add", a[1..], new[] { "text" }));
        }

        Assert.Equal(before, Runtime.Live());
    }

    public static void AbandonedArraysAreReclaimed() => Child.Run(FillAndDrop, "2");

    [Full]
    public static void ThirtyAbandonedGigabytesStayUnderOne() =>
        Console.WriteLine($"     {Child.Run(FillAndDrop, "30")} MB resident at most");

    /// <summary>Eight threads share a few slots, so that most uses race with another's close.</summary>
    public static void Stress()
    {
        var slots = new NDArray<float>?[16];
        var clock = Stopwatch.StartNew();
        long steps = 0;
        long early = 0;
        Threads.Run(8, thread =>
        {
            var random = new Random(Program.Seed + thread);
            while (clock.Elapsed.TotalSeconds < Program.StressSeconds)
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

                if (thread == 0 && early == 0 && clock.Elapsed.TotalSeconds > Program.StressSeconds / 2)
                {
                    early = Environment.WorkingSet;
                }
            }
        });
        long late = Environment.WorkingSet;
        Console.WriteLine($"     {steps} steps; {early >> 20} MB resident at half time, {late >> 20} MB at the end");
        Assert.True(steps > 0 && (early == 0 || late - early < 200 << 20));
    }

    /// <summary>Every array in a slot holds only ones.</summary>
    private static void Step(Random random, NDArray<float>?[] slots)
    {
        ref NDArray<float>? slot = ref slots[random.Next(slots.Length)];
        NDArray<float>? a = Volatile.Read(ref slot);
        switch (a is null || a.IsClosed ? 0 : random.Next(12))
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
            default:
                Assert.Equal((a!.Size, 1f), ((long)Sum(a), a[random.NextInt64(a.Size)]));
                break;
        }
    }

    private static void ExitAmidCalls(string[] args)
    {
        NDArray<float> a = NDArray.Wrap(new float[100]);
        Keep(a);
        Store(x => x);
        CallAtExit(() => Console.WriteLine("too late"));
        using var running = new CountdownEvent(8);
        CallForever(() => Sum(a));
        for (int i = 0; i < 8; i++)
        {
            new Thread(() =>
            {
                running.Signal();
                while (true)
                {
                    Add((long)Sum(a), ErrorOf(x => x)?.Length ?? 0);
                }
            })
            { IsBackground = true }.Start();
        }

        running.Wait();
    }

    private static void UseWhatAModuleLeft(string[] args)
    {
        Module module = Module.Load(Files.Beside("libfixture.so"));
        using NDArray<float> array = module.Call<NDArray<float>>("ramp", 3);
        using PackedFunc closure = module.Call<PackedFunc>("make_adder", 2);
        module.Dispose();
        Collected.Live();
        Console.WriteLine($"{array.Sum()} {closure.Call(40)}");
    }

    private static void FillAndDrop(string[] args)
    {
        const long Bytes = 16 << 20;
        for (long total = 0; total < long.Parse(args[0]) << 30; total += Bytes)
        {
            NDArray.Zeros<byte>(Bytes).Fill(1);
        }

        long peak = Process.GetCurrentProcess().PeakWorkingSet64;
        Assert.True(peak < 1 << 30, $"the peak of {peak >> 20} MB is under 1 GB");
        Console.WriteLine(peak >> 20);
    }
}
