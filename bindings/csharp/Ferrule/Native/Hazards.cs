using System.Runtime.CompilerServices;

namespace Ferrule.Native;

/// <summary>The native objects that one thread is using: a stack, since callbacks re-enter.</summary>
/// <remarks>
/// A user pushes the object and then reads whether its handle is closed. A closer marks the handle
/// closed and then reads every stack. One must see the other's write, which takes a fence on both
/// sides; the closer issues both, with a process-wide barrier, so that users need none. An object
/// that is still in use waits in a list, and the last of its users releases it.
/// </remarks>
internal sealed class Hazards
{
    // Guards both lists. No native code runs under it, since a deleter may block or re-enter.
    private static readonly object Gate = new();
    private static readonly List<Hazards> Threads = [];
    private static readonly List<nint> Retired = [];
    private static long s_lastId;

    [ThreadStatic]
    private static Hazards? t_current;

    private readonly Thread _thread = Thread.CurrentThread;
    private volatile nint[] _stack = new nint[32];
    private volatile int _depth;
    private volatile bool _holdsRetired;

    public static Hazards Current => t_current ?? Register();

    /// <summary>Positive, and never reused.</summary>
    public long Id { get; } = Interlocked.Increment(ref s_lastId);

    public int Depth => _depth;

    /// <summary>Releases a closed handle's reference once no thread is using the object.</summary>
    public static void Retire(nint pointer)
    {
        lock (Gate)
        {
            Retired.Add(pointer);
        }

        Reclaim();
    }

    /// <summary>Takes the current depth from the caller, who has it in a register.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Push(nint pointer, int depth)
    {
        nint[] stack = _stack;
        if ((uint)depth < (uint)stack.Length)
        {
            stack[depth] = pointer;
        }
        else
        {
            Grow(pointer);
        }

        _depth = depth + 1;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PopTo(int mark)
    {
        _depth = mark;
        if (_holdsRetired)
        {
            ReclaimOwn();
        }
    }

    public bool Holds(nint pointer)
    {
        // The depth is read first: a stack read after it is at least that long.
        int depth = _depth;
        return _stack.AsSpan(0, depth).Contains(pointer);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Hazards Register()
    {
        var hazards = new Hazards();
        lock (Gate)
        {
            Threads.RemoveAll(static other => !other._thread.IsAlive);
            Threads.Add(hazards);
        }

        return t_current = hazards;
    }

    private static void Reclaim()
    {
        var unused = new List<nint>();
        lock (Gate)
        {
            // A holder may pop just before it is flagged and miss the flag, so look again until
            // every holder was flagged before the barrier.
            bool flagged = Retired.Count > 0;
            while (flagged)
            {
                flagged = false;
                Interlocked.MemoryBarrierProcessWide();
                for (int i = Retired.Count - 1; i >= 0; i--)
                {
                    if (!FlagHolders(Retired[i], ref flagged))
                    {
                        unused.Add(Retired[i]);
                        Retired.RemoveAt(i);
                    }
                }
            }
        }

        unused.ForEach(Imports.ferrule_object_release);
    }

    private static bool FlagHolders(nint pointer, ref bool flagged)
    {
        bool held = false;
        foreach (Hazards thread in Threads)
        {
            if (thread.Holds(pointer))
            {
                held = true;
                flagged |= !thread._holdsRetired;
                thread._holdsRetired = true;
            }
        }

        return held;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void ReclaimOwn()
    {
        _holdsRetired = false;
        Reclaim();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Grow(nint pointer)
    {
        nint[] larger = new nint[2 * _stack.Length];
        _stack.CopyTo(larger, 0);
        larger[_depth] = pointer;
        _stack = larger;
    }
}
