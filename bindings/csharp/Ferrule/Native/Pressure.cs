namespace Ferrule.Native;

/// <summary>Tells the collector how much native memory is alive, which it may be able to free.</summary>
/// <remarks>
/// The runtime's meter covers what no one handle knows of: the strings of an array, a model's weights,
/// and whatever an object keeps alive. What is disposed in time never shows on it.
/// </remarks>
internal static unsafe class Pressure
{
    /// <summary>About what a small object takes, with the allocator's own share.</summary>
    private const long ObjectBytes = 256;

    /// <summary>The least change that is worth reporting.</summary>
    private const long Step = 1 << 20;

    /// <summary>How far past twice its settled weight memory may grow before threads wait for the finalizer.</summary>
    private const long Slack = 48 << 20;

    private static readonly object Gate = new();

    // The runtime's own counters of objects, array bytes and other bytes.
    private static long* s_meter;
    private static long s_reported;
    private static long s_settled;

    private static long Weight
    {
        get
        {
            long* meter = s_meter != null ? s_meter : FindMeter();
            return (meter[0] * ObjectBytes) + meter[1] + meter[2];
        }
    }

    /// <summary>Follows the making of each handle.</summary>
    public static void Update()
    {
        if (Math.Abs(Weight - Volatile.Read(ref s_reported)) >= Step)
        {
            Report();
        }
    }

    private static void Report()
    {
        lock (Gate)
        {
            long change = Weight - s_reported;
            if (change > 0)
            {
                GC.AddMemoryPressure(change);
            }
            else if (change < 0)
            {
                GC.RemoveMemoryPressure(-change);
            }

            long weight = s_reported + change;
            s_settled = weight > (2 * s_settled) + Slack ? AwaitFinalizers() : Math.Min(s_settled, weight);
            Volatile.Write(ref s_reported, weight);
        }
    }

    /// <summary>Several threads can abandon objects faster than the one finalizer thread frees them.</summary>
    private static long AwaitFinalizers()
    {
        // Not for long, since a finalizer may itself be waiting for this thread.
        var waiter = new Thread(GC.WaitForPendingFinalizers) { IsBackground = true };
        waiter.UnsafeStart();
        waiter.Join(TimeSpan.FromSeconds(1));
        return Weight;
    }

    private static long* FindMeter()
    {
        using Value counters = Builtins.Invoke("ferrule.meter");
        return s_meter = (long*)Imports.ferrule_array_tensor(counters.Object)->Data;
    }
}
