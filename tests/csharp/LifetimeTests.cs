using System.Buffers;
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

    public static void CloseDuringACallInACrowdFreesAfterIt()
    {
        // A close stops watching the idle threads of a crowd, which must be seen again when they call.
        const int Crowd = 100;
        using var together = new Barrier(Crowd);
        Probe[] probes = [.. Enumerable.Range(0, Crowd).Select(_ => new Probe())];
        Threads.Run(Crowd, i =>
        {
            NDArray<float> a = Ramp(2);
            together.SignalAndWait();
            Threads.Run(1, _ => a.Dispose());
            together.SignalAndWait();
            probes[i].ReadWith(() =>
            {
                together.SignalAndWait();
                probes[(i + 1) % Crowd].Dispose();
                together.SignalAndWait();
                Assert.Equal(Crowd, ProbesAlive());
                together.SignalAndWait();
            });
        });
        Assert.Equal(0, ProbesAlive());
    }

    public static void ManyOwnersCloseDuringOneCall()
    {
        var probe = new Probe();
        probe.ReadWith(() =>
        {
            for (int i = 0; i < 100_000; i++)
            {
                probe.Retain().Dispose();
            }

            probe.Dispose();
            Assert.Equal(1, ProbesAlive());
        });
        Assert.Equal(0, ProbesAlive());
    }

    public static void LongChainOfViews()
    {
        const int Length = 200_000;
        using NDArray<float> root = Ramp(Length + 1);
        NDArray<float> first = root[..];
        NDArray<float> last = first;
        for (int i = 0; i < Length; i++)
        {
            last[..1].Dispose();
            last = last[1..];
        }

        Assert.Equal(Length, last[0]);
        first.Dispose();
        Assert.True(last.IsClosed);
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

    public static void ExitWaitsForRunningCalls() => Assert.Equal("finished", Child.Run(ExitDuringACall));

    public static void ExitHoldsNewCalls() => Child.Run(ExitWhileStaticsAreRead);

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

    private static void ExitDuringACall(string[] args)
    {
        using var inside = new SemaphoreSlim(0);
        new Thread(() => Apply(Linger, 0)) { IsBackground = true }.Start();
        inside.Wait();

        long Linger(long x)
        {
            inside.Release();
            Thread.Sleep(300);
            Console.WriteLine(EchoString("finished"));
            return x;
        }
    }

    private static void ExitWhileStaticsAreRead(string[] args)
    {
        using var running = new CountdownEvent(4);
        for (int i = 0; i < 4; i++)
        {
            new Thread(() =>
            {
                ReadStatic();
                running.Signal();
                while (true)
                {
                    ReadStatic();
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
}
