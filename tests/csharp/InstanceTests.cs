using Fixture;
using FixturePeer;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class InstanceTests
{
    public static void ClassMembers()
    {
        using var tracker = new Tracker(window: 2) { Label = "é" };
        tracker.Push(1);
        tracker.Push(NDArray.From([2f, 4]));
        Assert.Equal((3L, 3.0, "é", 3L), (tracker.Count, tracker.Mean(), tracker.Label, TrackerCount(tracker)));
        Assert.Equal(1.5, Tracker.Of([1, 2]).Mean());
        Assert.Equal(3, EchoTrackers([tracker]).Single().Count);
        Assert.Throws<ArgumentException>(() => tracker.Window = 0, "positive");
        Assert.Throws<ArgumentException>(() => new Tracker(-1), "positive");

        Module module = Files.Dynamic;
        using Instance dynamic = module.Call<Instance>("Tracker");
        module.Call("Tracker.window", dynamic, 7);
        module.Call("Tracker.push", dynamic, new Named("sample", 2.5));
        Assert.Equal(("fixture.Tracker", 7), (dynamic.TypeKey, module.Call<int>("Tracker.window", dynamic)));
        Assert.Equal(2.5, module.Call<double>("Tracker.mean", dynamic));
        Assert.Throws<FerruleException>(() => module.Call("Tracker.pop", dynamic), "Tracker.pop");
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("tracker_count", new Probe()), "Tracker", "Probe");
    }

    public static void InstanceIsFreedWithItsLastOwner()
    {
        var probe = new Probe();
        Probe other = probe.Retain();
        probe.Dispose();
        other.Read(0);
        Assert.Equal(1, ProbesAlive());
        other.Dispose();
        Assert.Equal(0, ProbesAlive());
        Assert.Throws<ObjectDisposedException>(() => other.Read(0), "Probe");
    }

    public static void GuardedMethods()
    {
        using var writers = new Probe();
        Threads.Run(4, _ => writers.Write(20));
        Assert.Equal(1, writers.MostAtOnce);

        // Each call waits for the other from inside, which only calls that overlap can do.
        using var both = new Barrier(2);
        using var shared = new SharedProbe();
        void Meet() => Assert.True(both.SignalAndWait(TimeSpan.FromSeconds(30)));
        Threads.Run(2, _ => writers.ReadWith(Meet));
        Threads.Run(2, _ => shared.WriteWith(Meet));
    }

    public static void GuardedCopy()
    {
        // A whole copy has both of a call's samples, or neither.
        Func<Tracker, long>[] copiers = [each => CopyTracker(() => each), each => CopyAny(new[] { each })[0].Count];
        foreach (Func<Tracker, long> copy in copiers)
        {
            using var tracker = new Tracker();
            Task<long>? count = null;
            tracker.PushAround(() =>
            {
                count = Task.Factory.StartNew(() => copy(tracker), TaskCreationOptions.LongRunning);
                count.Wait(300);
            });
            Assert.Equal(2, count!.Result);
        }
    }

    public static void WriterNotStarved()
    {
        using var probe = new Probe();
        using var reading = new SemaphoreSlim(0);
        using var written = new CancellationTokenSource(TimeSpan.FromSeconds(20));
        Threads.Run(3, thread =>
        {
            if (thread == 0)
            {
                reading.Wait();
                reading.Wait();
                probe.Write(0);
                Assert.True(!written.IsCancellationRequested, "the write ran while the readers still looped");
                written.Cancel();
            }

            Thread.Sleep(thread * 100);
            while (!written.IsCancellationRequested)
            {
                reading.Release();
                probe.Read(200);
            }
        });
    }

    public static void ConflictingReentry()
    {
        using var probe = new Probe();
        probe.ReadWith(() => probe.Read(0));
        Assert.Throws<FerruleException>(() => probe.ReadWith(() => probe.Write(0)), "Probe");
        Assert.Throws<FerruleException>(() => probe.WriteWith(() => probe.Read(0)), "Probe");
        probe.Write(0);
    }

    public static void ObjectAcrossModules()
    {
        using var ours = new Tracker();
        FixturePeerModule.PushTwice(ours, 1);
        using Tracker theirs = FixturePeerModule.NewTracker(9);
        Assert.Equal((2L, 9), (ours.Count, theirs.Window));
    }

    public static void ArraySubclass()
    {
        using var scope = new Scope();
        var image = new Image(2, 2, ColorSpace.Gray) { Caption = "cat" };
        image.Paint(2);
        image[0, 0, 0] = 5;
        Assert.Equal(11, PixelSum(image));
        foreach (object? back in new[] { EchoImage(image), EchoArray(image), EchoAny(image), image.Retain() })
        {
            Assert.Equal(
                (ColorSpace.Gray, "cat", Address(image)),
                (((Image)back!).Space, ((Image)back).Caption, Address((Image)back)));
        }

        Assert.Equal(("vision.Image", null), (image.TypeKey, image[..1].TypeKey));
        Assert.Equal("cat", Files.Dynamic.Call("Image.caption", image));
        Assert.Equal(5, ((NDArray<byte>)UnsafeArrays.FromDLPack(UnsafeArrays.ToDLPack(image)))[0, 0, 0]);
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("echo_image", image.Copy()), "Image");

        var signal = new Signal(length: 3, rate: 8000);
        Assert.Equal((8000, 0f), (((Signal)EchoArray(signal)).Rate, Sum(signal)));
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("echo_image", signal), "Image");
    }

    public static void ArraySubclassClash()
    {
        Nothing();
        Assert.Throws<FerruleException>(
            () => Module.Load(Files.Fixture("libfixture_clash.so")), "vision.Image", "fixture_clash");
    }

    public static void DestructorMayJoinACallingThread()
    {
        using var ticked = new SemaphoreSlim(0);
        using var ticker = new Ticker(() => ticked.Release());
        Assert.True(ticked.Wait(TimeSpan.FromSeconds(30)));
        Assert.Equal(0, ticker.Failures);
    }
}
