using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Costs;

namespace Ferrule.Bench;

/// <summary>
/// One call, and the result that it must give. No side's Call is inlined, so each pays for its own
/// P/Invoke frame as a library's method would.
/// </summary>
internal interface ISide
{
    double Expected { get; }

    double Call();
}

internal readonly struct FerruleAdd(long a, long b) : ISide
{
    public double Expected => a + b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => CostsModule.Add(a, b);
}

internal readonly struct PeerAdd(long a, long b) : ISide
{
    public double Expected => a + b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.Add(a, b);
}

internal readonly struct FerruleArrays(NDArray<float> a, NDArray<float> b, NDArray<float> c) : ISide
{
    public double Expected => a[0] + b[0] + c[0];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => CostsModule.FirstSum(a, b, c);
}

internal readonly struct SafeHandleArrays(Buffer a, Buffer b, Buffer c) : ISide
{
    public double Expected => a.First + b.First + c.First;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.FirstSum(a, b, c);
}

internal readonly struct RawArrays(Buffer a, Buffer b, Buffer c) : ISide
{
    private readonly (nint A, nint B, nint C) _raw = (
        a.DangerousGetHandle(), b.DangerousGetHandle(), c.DangerousGetHandle());

    public double Expected => a.First + b.First + c.First;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.FirstSum(_raw.A, _raw.B, _raw.C);
}

internal readonly struct FerruleSpans(float[] a, float[] b, float[] c) : ISide
{
    public double Expected => a[0] + b[0] + c[0];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => CostsModule.FirstSum(a, b, c);
}

internal readonly struct PeerSpans(float[] a, float[] b, float[] c) : ISide
{
    public double Expected => a[0] + b[0] + c[0];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.FirstSum(a, b, c);
}

/// <summary>A kilobyte of native floats.</summary>
internal sealed unsafe class Buffer : SafeHandle
{
    public Buffer(float first)
        : base(0, ownsHandle: true)
    {
        SetHandle((nint)NativeMemory.AllocZeroed(1024));
        *(float*)handle = first;
    }

    public override bool IsInvalid => handle == 0;

    public float First => *(float*)handle;

    protected override bool ReleaseHandle()
    {
        NativeMemory.Free((void*)handle);
        return true;
    }
}

internal static partial class Peer
{
    [LibraryImport("peer", EntryPoint = "peer_add")]
    public static partial long Add(long a, long b);

    [LibraryImport("peer", EntryPoint = "peer_first_sum")]
    public static partial float FirstSum(Buffer a, Buffer b, Buffer c);

    [LibraryImport("peer", EntryPoint = "peer_first_sum")]
    public static partial float FirstSum(nint a, nint b, nint c);

    [LibraryImport("peer", EntryPoint = "peer_first_sum")]
    public static partial float FirstSum(ReadOnlySpan<float> a, ReadOnlySpan<float> b, ReadOnlySpan<float> c);
}
