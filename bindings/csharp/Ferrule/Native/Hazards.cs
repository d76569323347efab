using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>The native objects that one thread is using: a stack, since callbacks re-enter.</summary>
/// <remarks>
/// It lives in native memory because a thread-static pointer is several loads nearer than a
/// thread-static reference. Its address names its thread. A later thread may get the same address,
/// and with it the handles that only the dead one used. Other threads reach it only through the
/// <see cref="Reclaimer"/>, under its gate.
/// </remarks>
internal unsafe struct Hazards
{
    private const int FirstCapacity = 32;

    [ThreadStatic]
    private static Hazards* t_current;

    /// <summary>Whether this thread must look at the retired objects when it next pops.</summary>
    public volatile bool HoldsRetired;

    /// <summary>Where the reclaimer lists this stack, or -1.</summary>
    public int Position;

    private nint* _slots;
    private int _capacity;
    private volatile int _depth;

    // The capacity, or 0 to send the next push to the reclaimer.
    private volatile int _limit;

    public static Hazards* Current
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            Hazards* current = t_current;
            return current != null ? current : Create();
        }
    }

    public readonly int Depth => _depth;

    /// <summary>The depth is ahead of the slots while a push waits for more of them.</summary>
    public readonly ReadOnlySpan<nint> Held => new(_slots, Math.Min(_depth, _capacity));

    /// <summary>Whether the reclaimer may stop watching this stack, if a barrier has followed the dismissal.</summary>
    public readonly bool HasLeft => _limit == 0 && _depth == 0;

    /// <summary>
    /// Pushes a few slots, which the caller fills at once. It takes the current depth from the caller,
    /// who has it in a register. What a slot held before can only put off a release.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public nint* Push(int depth, int count)
    {
        // In this order, so that a thread which misses its dismissal is seen to be busy.
        int top = depth + count;
        _depth = top;
        if (top > _limit)
        {
            Prepare(depth);
        }

        return _slots + (uint)depth;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void PopTo(int mark)
    {
        _depth = mark;
        if (HoldsRetired)
        {
            ReclaimOwn();
        }
    }

    /// <summary>Makes the next push ask to be watched again.</summary>
    public void Dismiss() => _limit = 0;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Hazards* Create() => t_current = Owner.OfThisThread();

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void ReclaimOwn()
    {
        HoldsRetired = false;
        Reclaimer.Reclaim();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Prepare(int outer)
    {
        lock (Reclaimer.Gate)
        {
            if (outer == 0)
            {
                int top = _depth;
                _depth = 0;
                Exit.Admit();
                _depth = top;
            }

            if (_depth > _capacity)
            {
                int capacity = Math.Max(FirstCapacity, 2 * _capacity);
                _slots = (nint*)NativeMemory.Realloc(_slots, (nuint)(capacity * sizeof(nint)));
                new Span<nint>(_slots + _capacity, capacity - _capacity).Clear();
                _capacity = capacity;
            }

            Reclaimer.Watch((Hazards*)Unsafe.AsPointer(ref this));
            _limit = Exit.HasBegun ? 0 : _capacity;
        }
    }

    /// <summary>Frees a thread's stack when the collector finds that the thread has ended.</summary>
    private sealed class Owner
    {
        // Whole cache lines, so that no two threads write to one.
        private const int Line = 128;

        [ThreadStatic]
        private static Owner? t_own;

        private readonly Hazards* _hazards = (Hazards*)NativeMemory.AlignedAlloc(Line, Line);

        private Owner() => *_hazards = new Hazards { Position = -1 };

        ~Owner()
        {
            if (_hazards != null)
            {
                Reclaimer.Forget(_hazards);
                NativeMemory.Free(_hazards->_slots);
                NativeMemory.AlignedFree(_hazards);
            }
        }

        public static Hazards* OfThisThread() => (t_own = new Owner())._hazards;
    }
}
