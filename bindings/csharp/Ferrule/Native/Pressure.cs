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

    // The runtime's own counters of objects, array bytes and other bytes.
    private static long* s_meter;
    private static long s_reported;

    /// <summary>Follows the making of each handle.</summary>
    public static void Update()
    {
        long* meter = s_meter != null ? s_meter : FindMeter();
        long reported = Volatile.Read(ref s_reported);
        long weight = (meter[0] * ObjectBytes) + meter[1] + meter[2];
        if (Math.Abs(weight - reported) < Step
            || Interlocked.CompareExchange(ref s_reported, weight, reported) != reported)
        {
            return;
        }

        if (weight > reported)
        {
            GC.AddMemoryPressure(weight - reported);
        }
        else
        {
            GC.RemoveMemoryPressure(reported - weight);
        }
    }

    private static long* FindMeter()
    {
        using Value counters = Builtins.Invoke("ferrule.meter");
        return s_meter = (long*)Imports.ferrule_array_tensor(counters.Object)->Data;
    }
}
