using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

/// <summary>Each test goes through several times its bound, in a process of its own.</summary>
internal static class MemoryTests
{
    private const int Large = 16 << 20;

    public static void AbandonedObjects() => Report(AbandonSmallObjects, "1", "2000000");

    public static void AbandonedObjectsOnThreads() => Report(AbandonSmallObjects, "4", "1000000");

    public static void AbandonedArrays() => Report(AbandonArrays, "64");

    public static void AbandonedStringArrays() => Report(AbandonStringArrays);

    public static void AbandonedModels() => Report(AbandonModels);

    public static void LargeListsInALoop() => Report(PassLists);

    [Full]
    public static void ThirtyAbandonedGigabytes() => Report(AbandonArrays, "1920");

    [Full]
    public static void FortyMillionAbandonedObjects() => Report(AbandonSmallObjects, "4", "10000000");

    public static void DisposedArraysCauseNoCollections() => Child.Run(DisposeArrays);

    private static void Report(Action<string[]> body, params string[] args) =>
        Console.WriteLine($"     {Resident.Run(body, args)}");

    private static void AbandonSmallObjects(string[] args)
    {
        int count = int.Parse(args[1]);
        Threads.Run(int.Parse(args[0]), _ =>
        {
            for (int i = 0; i < count; i++)
            {
                GC.KeepAlive(i % 8 == 0 ? new Tracker() : NDArray.Zeros<float>(4));
            }
        });
        Resident.StayedUnder(200);
    }

    private static void AbandonArrays(string[] args)
    {
        for (int i = 0; i < int.Parse(args[0]); i++)
        {
            NDArray.Zeros<byte>(Large).Fill(1);
        }

        Resident.StayedUnder(400);
    }

    private static void AbandonStringArrays(string[] args)
    {
        string[] texts = [.. Enumerable.Repeat(new string('x', Large / 16), 16)];
        for (int i = 0; i < 64; i++)
        {
            NDArray.From(texts);
        }

        Resident.StayedUnder(400);
    }

    private static void AbandonModels(string[] args)
    {
        byte[] model = File.ReadAllBytes(Files.Beside("heavy.onnx"));
        for (int i = 0; i < 64; i++)
        {
            OnnxModel.LoadBytes(model, new Named("threads", 1));
        }

        Resident.StayedUnder(400);
    }

    private static void PassLists(string[] args)
    {
        int[] list = [.. Enumerable.Range(0, 10_000)];
        for (int i = 0; i < 2000; i++)
        {
            Assert.True(EchoList(list)[^1] == list[^1]);
        }

        Resident.StayedUnder(200);
    }

    private static void DisposeArrays(string[] args)
    {
        for (int i = 0; i < 1000; i++)
        {
            NDArray.Zeros<byte>(Large).Dispose();
        }

        Assert.True(GC.CollectionCount(2) <= 1, $"{GC.CollectionCount(2)} full collections are at most one");
    }
}
