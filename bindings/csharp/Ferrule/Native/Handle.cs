using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>
/// Owns one reference to a native object. Its users protect it with <see cref="Hazards"/> instead of
/// SafeHandle's own count, which costs two atomic operations and makes threads contend.
/// </summary>
internal sealed unsafe class Handle : SafeHandle
{
    private const nint Shared = 0;
    private const nint Closed = -1;

    // The hazards of the only thread that has used this handle, or Shared, or Closed. That thread can
    // close it without asking the others.
    private nint _state;
    private long _pressure;
    private int _closedViews;

    /// <summary>Takes over an owned reference.</summary>
    public Handle(nint pointer)
        : base(0, ownsHandle: true)
    {
        _state = (nint)Hazards.Current;
        SetHandle(pointer);
    }

    public override bool IsInvalid => handle == 0;

    /// <summary>The object, which may be used only while a hazard protects it.</summary>
    public nint Pointer => handle;

    public bool IsOpen => Volatile.Read(ref _state) != Closed;

    /// <summary>The scope that will close this handle, if any.</summary>
    public Scope? Scope { get; set; }

    /// <summary>Changes whenever a view of this array is closed.</summary>
    public int ClosedViews => Volatile.Read(ref _closedViews);

    public void NoteClosedView() => Interlocked.Increment(ref _closedViews);

    /// <summary>Tells the collector how much native memory waits for this handle.</summary>
    public void AddPressure(long bytes)
    {
        if (bytes > 0)
        {
            _pressure = bytes;
            GC.AddMemoryPressure(bytes);
        }
    }

    /// <summary>Pushes a hazard, and says whether it came in time. The caller pops it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryProtect(Hazards* hazards, int depth)
    {
        Volatile.Write(ref *hazards->Push(depth, 1), handle);
        return Admits(hazards) || TryShare();
    }

    /// <summary>Whether a thread that has just pushed this object may use it, with no more ado.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Admits(Hazards* hazards)
    {
        nint state = Volatile.Read(ref _state);
        if (state == (nint)hazards)
        {
            return true;
        }

        return state == Shared;
    }

    protected override bool ReleaseHandle()
    {
        Hazards* hazards = Hazards.Current;
        bool alone = Interlocked.Exchange(ref _state, Closed) == (nint)hazards;
        Scope?.Forget(this);
        if (_pressure > 0)
        {
            GC.RemoveMemoryPressure(_pressure);
        }

        if (alone && !hazards->Holds(handle))
        {
            Imports.ferrule_object_release(handle);
        }
        else
        {
            Hazards.Retire(handle);
        }

        return true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private bool TryShare()
    {
        nint state = Volatile.Read(ref _state);
        return state != Closed && Interlocked.CompareExchange(ref _state, Shared, state) != Closed;
    }
}
