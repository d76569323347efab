using System.Runtime.InteropServices;

namespace Ferrule.Tests;

internal static unsafe class UnsafeArrayTests
{
    private static readonly Device MadeUp = new(12, 3);
    private static int s_deleted;

    public static void WrappedPointerIsReleasedOnce()
    {
        byte* frame = stackalloc byte[] { 1, 2, 0, 0, 3, 4, 0, 0 };
        int released = 0;
        long before = Runtime.Live().Bytes;
        NDArray<byte> a = UnsafeArrays.Wrap<byte>((nint)frame, [2, 2], [4, 1], () => released++);
        NDArray<byte> column = a[.., 1].Retain();
        Assert.Equal(before, Runtime.Live().Bytes);
        a.Dispose();
        column[1] = 9;
        Assert.Equal((0, (byte)9), (released, frame[5]));
        column.Dispose();
        Assert.Equal(1, released);

        Assert.Throws<ArgumentException>(() => UnsafeArrays.Wrap<byte>(1, [-1], release: () => released++));
        Assert.Throws<ArgumentException>(() => UnsafeArrays.Wrap<byte>(1, [1], [1, 1], () => released++));
        Assert.Equal(3, released);
    }

    public static void BorrowedMemoryAddsNoPressure()
    {
        int before = GC.CollectionCount(2);
        using var scope = new Scope();
        for (int i = 0; i < 100; i++)
        {
            UnsafeArrays.Wrap<byte>(0x1000, [1L << 30]);
        }

        Assert.Equal(before, GC.CollectionCount(2));
    }

    public static void ThrowingReleaseActionIsHarmless()
    {
        bool ran = false;
        UnsafeArrays.Wrap<byte>(1, [0], release: () => throw new InvalidOperationException($"{ran = true}")).Dispose();
        Assert.True(ran);
    }

    public static void DlpackWithNullStrides()
    {
        // The elements are misaligned, and start at a byte offset.
        byte* bytes = stackalloc byte[25];
        MemoryMarshal.AsBytes<int>([0, 1, 2, 3, 4, 5]).CopyTo(new Span<byte>(bytes + 1, 24));
        long* shape = stackalloc long[] { 2, 3 };
        Managed tensor = Describe(bytes, 2, shape) with { ByteOffset = 1, Flags = 1 };
        s_deleted = 0;
        using (var a = (NDArray<int>)UnsafeArrays.FromDLPack((nint)(&tensor)))
        {
            Assert.Equal((5, true, 0), (a[1, 2], a.IsReadOnly, s_deleted));
        }

        Assert.Equal(1, s_deleted);
    }

    public static void DlpackDeleterRunsOnFailure()
    {
        long extent = -1;
        Managed tensor = Describe(&extent, 1, &extent);
        nint address = (nint)(&tensor);
        s_deleted = 0;
        Assert.Throws<ArgumentException>(() => UnsafeArrays.FromDLPack(address));
        Assert.Equal(1, s_deleted);
        Assert.Throws<ArgumentException>(() => UnsafeArrays.FromDLPack(0));
    }

    public static void DlpackRoundTrip()
    {
        NDArray<float> a = NDArrayTests.Counting(2, 3);
        var tensor = (Managed*)UnsafeArrays.ToDLPack(a[1, Slice.Flip].ReadOnly());
        a.Dispose();
        Assert.Equal((1u, 1ul, -1L, 5f), (tensor->Major, tensor->Flags & 1, tensor->Strides[0], *(float*)tensor->Data));
        using var back = (NDArray<float>)UnsafeArrays.FromDLPack((nint)tensor);
        Assert.Items([5, 4, 3], back);
        Assert.True(back.IsReadOnly);
    }

    public static void PinnedHostArray()
    {
        // CUDA's and ROCm's.
        float* values = stackalloc float[] { 1, 2, 3 };
        foreach (Device device in new Device[] { new(3), new(11) })
        {
            using NDArray<float> a = UnsafeArrays.Wrap<float>((nint)values, [3], device: device);
            a[0] = 4;
            using ReadOnlyLease<float> lease = a.LeaseReadOnly();
            Assert.Items([4, 2, 3], a.ToArray());
            Assert.Equal((3f, 2f, 5f), (a[^1], lease.Span[1], Fixture.FixtureModule.Sum(a[1..])));
            Assert.Equal($"float32[3] on {device} {{4, 2, 3}}", $"{a}");
        }
    }

    public static void DeviceArrayCannotBeRead()
    {
        using NDArray<float> a = UnsafeArrays.Wrap<float>(0x1000, [2, 3], device: MadeUp);
        NDArray<float> row = a[1, ..];
        Assert.Equal(MadeUp, row.Device);
        Assert.Throws<InvalidOperationException>(() => row[0], $"{MadeUp}");
        Assert.Throws<InvalidOperationException>(() => row[0] = 1, $"{MadeUp}");
        Assert.Throws<InvalidOperationException>(row.Lease, $"{MadeUp}");
        Assert.Throws<ArgumentException>(row.ToArray, $"{MadeUp}".Split(':')[0]);
        Assert.Throws<ArgumentException>(row.Copy);
        Assert.Equal($"float32[3] on {MadeUp}", $"{row}");
    }

    private static Managed Describe(void* data, int rank, long* shape) =>
        new()
        {
            Major = 1,
            Deleter = &Delete,
            Data = data,
            Device = Device.Cpu,
            Rank = rank,
            DType = DType.Of<int>(),
            Shape = shape,
        };

    [UnmanagedCallersOnly]
    private static void Delete(Managed* tensor) => s_deleted += tensor is null ? 100 : 1;

    /// <summary>DLManagedTensorVersioned.</summary>
    [StructLayout(LayoutKind.Sequential)]
    private struct Managed
    {
        public uint Major;
        public uint Minor;
        public void* Context;
        public delegate* unmanaged<Managed*, void> Deleter;
        public ulong Flags;
        public void* Data;
        public Device Device;
        public int Rank;
        public DType DType;
        public long* Shape;
        public long* Strides;
        public ulong ByteOffset;
    }
}
