using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;

namespace Ferrule.Native;

/// <summary>Keeps a handle's object alive for the length of a using block.</summary>
internal readonly unsafe ref struct Hazard
{
    private readonly Hazards* _hazards;
    private readonly int _mark;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Hazard(NativeObject owner)
    {
        _hazards = Hazards.Current;
        _mark = _hazards->Depth;
        Pointer = owner.Handle.Pointer;
        if (!owner.Handle.TryProtect(_hazards, _mark) || (owner.IsView && owner.IsClosed))
        {
            Refuse(_hazards, _mark, owner);
        }
    }

    public nint Pointer { get; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Dispose() => _hazards->PopTo(_mark);

    [DoesNotReturn]
    private static void Refuse(Hazards* hazards, int mark, NativeObject owner)
    {
        hazards->PopTo(mark);
        throw owner.ClosedError();
    }
}
