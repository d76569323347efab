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
    private int _closedViews;
    private bool _finalized;
    private StandIns? _standIns;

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

    /// <summary>Changes whenever a view of this array is closed that has views of its own.</summary>
    public int ClosedViews => Volatile.Read(ref _closedViews);

    public StandIns StandIns => LazyInitializer.EnsureInitialized(ref _standIns, static () => new StandIns());

    public void CloseStandIns() => Volatile.Read(ref _standIns)?.Clear();

    public void NoteClosedView() => Interlocked.Increment(ref _closedViews);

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

    protected override void Dispose(bool disposing)
    {
        _finalized = !disposing;
        base.Dispose(disposing);
    }

    protected override bool ReleaseHandle()
    {
        Hazards* hazards = Hazards.Current;
        bool alone = Interlocked.Exchange(ref _state, Closed) == (nint)hazards;
        Scope?.Forget(this);
        CloseStandIns();
        if (alone && !hazards->Held.Contains(handle))
        {
            Imports.ferrule_object_release(handle);
        }
        else
        {
            Reclaimer.Retire(handle, _finalized);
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
