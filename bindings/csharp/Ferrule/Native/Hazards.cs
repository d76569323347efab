using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>The native objects that one thread is using: a stack, since callbacks re-enter.</summary>
/// <remarks>
/// <para>
/// A user pushes the object and then reads whether its handle is closed. A closer marks the handle
/// closed and then reads every stack. One must see the other's write, which takes a fence on both
/// sides; the closer issues both, with a process-wide barrier, so that users need none. An object
/// that is still in use waits in a list, and the last of its users releases it.
/// </para>
/// <para>
/// It lives in native memory because a thread-static pointer is several loads nearer than a
/// thread-static reference. Its address names its thread. A later thread may get the same address,
/// and with it the handles that only the dead one used.
/// </para>
/// </remarks>
internal unsafe struct Hazards
{
    private const int FirstCapacity = 32;

    [ThreadStatic]
    private static Hazards* t_current;

    private nint* _slots;
    private int _capacity;
    private volatile int _depth;
    private volatile bool _holdsRetired;

    public static Hazards* Current
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            Hazards* current = t_current;
            return current != null ? current : Register();
        }
    }

    public readonly int Depth => _depth;

    /// <summary>Releases a closed handle's reference once no thread is using the object.</summary>
    public static void Retire(nint pointer)
    {
        lock (Registration.Gate)
        {
            Registration.Retired.Add(pointer);
        }

        Reclaim();
    }

    /// <summary>
    /// Pushes a few slots, which the caller fills at once. It takes the current depth from the caller,
    /// who has it in a register. What a slot held before can only put off a release.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public nint* Push(int depth, int count)
    {
        int top = depth + count;
        if (top > _capacity)
        {
            Grow();
        }

        _depth = top;
        return _slots + (uint)depth;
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

    /// <summary>For this stack's own thread, or for another that holds the gate.</summary>
    public readonly bool Holds(nint pointer) => new ReadOnlySpan<nint>(_slots, _depth).Contains(pointer);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Hazards* Register() => t_current = Registration.OfThisThread();

    private static void Reclaim()
    {
        var unused = new List<nint>();
        lock (Registration.Gate)
        {
            // A holder may pop just before it is flagged and miss the flag, so look again until
            // every holder was flagged before the barrier.
            List<nint> retired = Registration.Retired;
            bool flagged = retired.Count > 0;
            while (flagged)
            {
                flagged = false;
                Interlocked.MemoryBarrierProcessWide();
                for (int i = retired.Count - 1; i >= 0; i--)
                {
                    if (!FlagHolders(retired[i], ref flagged))
                    {
                        unused.Add(retired[i]);
                        retired.RemoveAt(i);
                    }
                }
            }
        }

        unused.ForEach(Imports.ferrule_object_release);
    }

    private static bool FlagHolders(nint pointer, ref bool flagged)
    {
        bool held = false;
        foreach (nint address in Registration.All)
        {
            var hazards = (Hazards*)address;
            if (hazards->Holds(pointer))
            {
                held = true;
                flagged |= !hazards->_holdsRetired;
                hazards->_holdsRetired = true;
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
    private void Grow()
    {
        lock (Registration.Gate)
        {
            int capacity = Math.Max(FirstCapacity, 2 * _capacity);
            _slots = (nint*)NativeMemory.Realloc(_slots, (nuint)(capacity * sizeof(nint)));
            new Span<nint>(_slots + _capacity, capacity - _capacity).Clear();
            _capacity = capacity;
        }
    }

    /// <summary>Lists a thread's stack until the collector finds that the thread has ended.</summary>
    /// <remarks>The lists are here, since a type with a static initializer reaches its thread statics slowly.</remarks>
    private sealed class Registration
    {
        // Guards both lists and the stacks' growth. No deleter runs under it: one may block or re-enter.
        public static readonly object Gate = new();
        public static readonly HashSet<nint> All = [];
        public static readonly List<nint> Retired = [];

        // Whole cache lines, so that no two threads write to one.
        private const int Line = 128;

        [ThreadStatic]
        private static Registration? t_own;

        private readonly Hazards* _hazards = (Hazards*)NativeMemory.AlignedAlloc(Line, Line);

        ~Registration()
        {
            lock (Gate)
            {
                if (All.Remove((nint)_hazards))
                {
                    NativeMemory.Free(_hazards->_slots);
                }
            }

            NativeMemory.AlignedFree(_hazards);
        }

        public static Hazards* OfThisThread()
        {
            t_own = new Registration();
            *t_own._hazards = default;
            lock (Gate)
            {
                All.Add((nint)t_own._hazards);
            }

            return t_own._hazards;
        }
    }
}
