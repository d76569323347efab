using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule;

/// <summary>Native arrays for the few views of one array that calls take again and again.</summary>
/// <remarks>
/// The runtime examines a lent view on every call, but an array only once. A stand-in is closed no
/// later than its view, so a call that finds it open has nothing more to check.
/// </remarks>
internal sealed class StandIns
{
    /// <summary>How often a view is passed before it gets one: enough to repay the making.</summary>
    public const int Uses = 64;

    private const int Capacity = 8;

    private static long s_count;

    private readonly Queue<NativeObject> _open = new(Capacity);

    /// <summary>How many are open, in all arrays. No program has made them, or can dispose them.</summary>
    public static long Count => Interlocked.Read(ref s_count);

    /// <summary>Takes over a native view, perhaps in place of the oldest.</summary>
    public NativeObject Add(Value owned)
    {
        var made = new StandIn(owned);
        Interlocked.Increment(ref s_count);
        NativeObject? oldest;
        lock (_open)
        {
            oldest = _open.Count == Capacity ? _open.Dequeue() : null;
            _open.Enqueue(made);
        }

        if (oldest is not null)
        {
            Close(oldest);
        }

        return made;
    }

    public void Clear()
    {
        NativeObject[] all;
        lock (_open)
        {
            all = [.. _open];
            _open.Clear();
        }

        Array.ForEach(all, Close);
    }

    private static void Close(NativeObject standIn)
    {
        standIn.Dispose();
        Interlocked.Decrement(ref s_count);
    }

    private sealed class StandIn(Value owned) : NativeObject(new Reference(owned, null), Tag.Array);
}
