using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Costs;

namespace Ferrule.Bench;

internal readonly struct FerruleMethod(Counter counter) : ISide
{
    public double Expected => 42;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => counter.Plus(2);
}

internal readonly struct PeerMethod(PeerCounter counter) : ISide
{
    public double Expected => 42;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.Plus(counter, 2);
}

internal readonly struct FerruleProperty(Counter counter) : ISide
{
    public double Expected => 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => counter.Value;
}

internal readonly struct PeerProperty(PeerCounter counter) : ISide
{
    public double Expected => 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call() => Peer.Value(counter);
}

internal readonly struct FerruleConstructor : ISide
{
    public double Expected => 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call()
    {
        using var counter = new Counter(40);
        return counter.Value;
    }
}

internal readonly struct PeerConstructor : ISide
{
    public double Expected => 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Call()
    {
        using PeerCounter counter = Peer.NewCounter(40);
        return Peer.Value(counter);
    }
}

internal sealed class Next : Step
{
    public override long Apply(long i) => i + 1;
}

/// <summary>What a hand-written binding has for a class that C++ calls back.</summary>
internal class PeerNext
{
    public virtual long Apply(long i) => i + 1;

    public unsafe long SumSteps(long n)
    {
        GCHandle self = GCHandle.Alloc(this);
        try
        {
            return Peer.SumSteps(&Enter, GCHandle.ToIntPtr(self), n);
        }
        finally
        {
            self.Free();
        }
    }

    [UnmanagedCallersOnly]
    private static long Enter(nint self, long i) => ((PeerNext)GCHandle.FromIntPtr(self).Target!).Apply(i);
}

internal sealed class PeerCounter : SafeHandle
{
    public PeerCounter()
        : base(0, ownsHandle: true)
    {
    }

    public override bool IsInvalid => handle == 0;

    protected override bool ReleaseHandle()
    {
        Peer.FreeCounter(handle);
        return true;
    }
}

internal static unsafe partial class Peer
{
    [LibraryImport("peer", EntryPoint = "peer_counter_new")]
    public static partial PeerCounter NewCounter(long value);

    [LibraryImport("peer", EntryPoint = "peer_counter_free")]
    public static partial void FreeCounter(nint counter);

    [LibraryImport("peer", EntryPoint = "peer_counter_plus")]
    public static partial long Plus(PeerCounter counter, long other);

    [LibraryImport("peer", EntryPoint = "peer_counter_value")]
    public static partial long Value(PeerCounter counter);

    [LibraryImport("peer", EntryPoint = "peer_sum_steps")]
    public static partial long SumSteps(delegate* unmanaged<nint, long, long> apply, nint self, long n);
}
