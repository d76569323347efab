using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Ferrule.Tests.NDArrayTests;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static unsafe class ArrayCallTests
{
    public static void ArrayIsShared()
    {
        float[] values = [1, 2, 3];
        using NDArray<float> a = NDArray.Wrap(values);
        ulong address = (ulong)Unsafe.AsPointer(ref values[0]);
        Assert.Items(
            [address, address, address], [Address(a), ViewAddress(a), Files.Dynamic.Call<ulong>("view_address", a)]);
        Assert.Items([address + 8, address + 8], [Address(a[Slice.Flip]), ViewAddress(a[Slice.Flip])]);
    }

    public static void ArrayResult()
    {
        using NDArray<float> ramp = Ramp(3);
        Assert.Items([0, 1, 2], ramp.ToArray());
        Assert.Items([0, 1], (NDArray<int>)Files.Dynamic.Call("adopted_ramp", 2)!);
        Assert.Equal(0, Ramp(0).Size);
        using (OwnedZeros(4))
        {
            Assert.Equal(1, OwnersAlive());
        }

        Assert.Equal(0, OwnersAlive());
    }

    public static void ArrayWrittenInPlace()
    {
        using NDArray<float> image = NDArray.From(new float[] { 0, 1, 2, 3, 4, 5 }, 2, 3);
        Scale(image[.., 1..], factor: 3f);
        Files.Dynamic.Call("scale", new Named("image", image[..1]));
        Assert.Items([0, 6, 12, 3, 12, 15], image);
    }

    public static void StridedArray()
    {
        using NDArray<float> a = Counting(2, 3);
        Assert.Items([2, 1, 0, 5, 4, 3], Flatten(a[.., Slice.Flip]));
        Assert.Equal((7, 0), (Sum(a[.., 2]), Sum(a[1, ..0])));
        Assert.Items([5, 14, 14, 50], Matmul(a, a.Transpose()));
        Assert.Equal(4, Item(a.Cast<double>()[new Slice[] { 1, 1 }]));
    }

    public static void WrongDtype()
    {
        using NDArray<long> a = NDArray.From([1L, 2], 1, 2);
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("scale", a), "scale", "image", "float32", "int64");
        Assert.Items([1, 2], a);
    }

    public static void WrongRank() => Assert.Throws<ArgumentException>(() => Scale(Ramp(3)), "scale", "image");

    public static void NamedExtents()
    {
        Assert.Throws<ArgumentException>(() => Matmul(Counting(2, 3), Counting(2, 3)), "matmul", "'b'", "k");
        Assert.Throws<ArgumentException>(() => FirstOfThree(Ramp(4)), "point", "3", "4");
    }

    public static void ContiguousParameter()
    {
        using NDArray<float> a = Counting(4);
        Assert.Equal(Address(a[1..]), DenseAddress(a[1..]));
        Assert.Equal(2, Norm(a[Slice.Step(2)]));
        Assert.Throws<ArgumentException>(() => Fill(a[Slice.Step(2)], 9), "values", "contiguous");
        Assert.Items([0, 1, 2, 3], a);
    }

    public static void ReadOnlyArray()
    {
        using NDArray<float> a = NDArray.From([1f, 2, 3]);
        Assert.Equal((6, Address(a)), (Sum(a.ReadOnly()), ViewAddress(a.ReadOnly())));
        Assert.Throws<ArgumentException>(() => Fill(a.ReadOnly(), 0), "values", "read-only");
        Assert.Throws<ArgumentException>(() => Fill(ConstantRamp(2), 0), "read-only");
        Assert.True(EchoArray(a.ReadOnly()).IsReadOnly);

        Assert.Equal(6, Files.Dynamic.Call<float>("sum", new[] { 1f, 2, 3 }));
        Assert.Throws<ArgumentException>(() => Files.Dynamic.Call("fill", new[] { 1f }, 0));
    }

    public static void EveryDtype()
    {
        const string Names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
            + "float16 bfloat16 float32 float64 complex64 complex128";
        foreach (string name in Names.Split(' '))
        {
            using var scope = new Scope();
            NDArray a = NDArray.From([0, 1, 1]).Cast(DType.Parse(name));
            NDArray back = EchoArray(a);
            Assert.Equal((name, a.GetType(), $"{a}"), ($"{back.DType}", Zeros(name, [1]).GetType(), $"{back}"));
        }

        Assert.Equal("float8_e4m3fn[2]", $"{EchoArray(Zeros("float8_e4m3fn", [3])[1..])}");
        Assert.Items([1.5], Flatten(NDArray.From([BFloat16.FromBits(0x3FC0)])));
        Assert.Equal((4f, 6f), SumComplex(NDArray.From([new Complex64(1, 2), new Complex64(3, 4)])));
    }

    public static void StringArray() =>
        Assert.Items(["😀!", "!"], Exclaim(NDArray.From(["a", "", "😀"])[Slice.Step(1.., -1)]));

    public static void DeviceArray()
    {
        using NDArray a = Fixture.FixtureModule.DeviceArray(4, stream: 77);
        Assert.Equal((0x1000ul, 3, 77ul), DeviceInfo(a));

        // A device's address may be an opaque handle, so a view has a byte offset instead.
        NDArray view = a[2..].Reshape(2, 1);
        Assert.Equal((DeviceInfo(a), 0x1008ul), (DeviceInfo(view), Address(view)));
        Assert.Equal((0x40ul, 3, 5ul), DeviceInfo(UnsafeArrays.Wrap<float>(0x40, [1], device: a.Device, stream: 5)));
        Assert.Throws<ArgumentException>(() => Sum((NDArray<float>)a), "values", "ext_dev");
        Assert.Throws<InvalidOperationException>(() => ((NDArray<float>)a)[0], "ext_dev:3");
    }

    public static void KeptArray()
    {
        WeakReference managed = Collected.Elsewhere(() =>
        {
            float[] values = [1, 2, 3];
            using NDArray<float> a = NDArray.Wrap(values);
            Keep(a[1..]);
            return new WeakReference(values);
        });
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        Assert.Equal(5, KeptSum());
        DropKeptOnThread();
        Assert.True(Collected.IsGone(managed));
    }

    public static void CallsMakeNoGarbage()
    {
        using NDArray<float> a = Ramp(4);
        NDArray<float> view = a[Slice.Flip];
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int i = 0; i < 1000; i++)
            {
                AddInto(a, a, a);
                Add((long)Sum(view), ByteCount("text"));
                a[0] = view[1] + EchoFloat32(float.NaN);
            }

            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        // Unoptimised code may box, so this waits for the JIT's last tier.
        Assert.True(SpinWait.SpinUntil(() => Allocated() == 0, TimeSpan.FromSeconds(30)));
    }

    [Full]
    public static void ThreeGibibytesAreWrittenHereAndReadInCpp()
    {
        const long Size = 3L << 30;
        using NDArray<byte> a = NDArray.Zeros<byte>(Size);
        a.Fill(1);
        a[(1L << 31) + 7] = 7;
        using (Lease<byte> tail = a[Slice.Between(Size - 2, null)].Lease())
        {
            MemoryMarshal.Write(tail.Span, (ushort)0x0909);
        }

        Assert.Items<byte>([7, 1, 9], [LastByte(a[Slice.Between(0, (1L << 31) + 8)]), LastByte(a[..^2]), LastByte(a)]);
        Assert.Equal(Size + 6 + 16, PixelSum(a.Reshape(3, 1 << 15, 1 << 15)));
        Assert.Throws<InvalidOperationException>(a.Lease, "slice");
    }
}
