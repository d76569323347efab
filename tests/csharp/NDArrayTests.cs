using System.Numerics;

namespace Ferrule.Tests;

internal static class NDArrayTests
{
    public static void IndexersReadAndWriteElements()
    {
        using NDArray<float> a = Counting(2, 3);
        Assert.Equal((2f, 5f, 3f), (a[0, 2], a[^1, ^1], a[1L, 0]));
        a[^1, 0] = 9;
        Assert.Items([0, 1, 2, 9, 4, 5], a);
        Assert.Equal((2, 6L, true, "cpu"), (a.Rank, a.Size, a.IsContiguous, $"{a.Device}"));
        Assert.Items([2, 3], a.Shape);
        Assert.Items([3, 1], a.Strides);
        Assert.Equal(4f, a.Reshape(1, 2, 3)[0, 1, 1]);
        Assert.Equal(4f, a.Reshape(1, 1, 2, 3)[0, 0, 1, 1]);
        Assert.Equal(4f, a.Reshape(1, 1, 1, 2, 3)[0, 0, 0, 1, ^2]);
        Assert.Equal(7, NDArray.Scalar(7).ToScalar());
    }

    public static void BadIndicesAreRefused()
    {
        using NDArray<float> a = Counting(2, 3);
        Assert.Throws<ArgumentOutOfRangeException>(() => a[0, 3], "axis 1", "extent 3");
        Assert.Throws<ArgumentOutOfRangeException>(() => a[-1, 0]);
        Assert.Throws<ArgumentOutOfRangeException>(() => a[^0, 0]);
        Assert.Throws<ArgumentOutOfRangeException>(() => a[long.MinValue, 0] = 1);
        Assert.Throws<ArgumentOutOfRangeException>(() => a[0], "rank 2", "'..'");
        Assert.Throws<ArgumentOutOfRangeException>(() => a[.., .., ..], "rank 2");
        Assert.Throws<ArgumentOutOfRangeException>(() => a[.., 1..4], "1..4");
        Assert.Throws<ArgumentOutOfRangeException>(() => a[.., 2..1]);
        Assert.Throws<ArgumentException>(() => a[Slice.Ellipsis, Slice.Ellipsis]);
        Assert.Throws<ArgumentException>(() => Slice.Step(0));
        Assert.Throws<ArgumentException>(() => a[Enumerable.Repeat(Slice.NewAxis, 63).ToArray()], "64");
        Assert.Throws<InvalidOperationException>(() => a.ToScalar());
    }

    public static void SlicesAreViews()
    {
        using NDArray<float> a = Counting(2, 3);
        Assert.Items([1, 2, 4, 5], a[.., 1..]);
        Assert.Items([3, 4], a[^1, ..^1]);
        Assert.Items([2, 1, 0, 5, 4, 3], a[.., Slice.Flip]);
        Assert.Items([0, 2, 3, 5], a[Slice.Ellipsis, Slice.Step(2)]);
        Assert.Items([2, 1], a[0, Slice.Step(1.., -1)]);
        Assert.Items([2, 1, 3], a[.., Slice.NewAxis].Shape);
        Assert.Items([3, 4, 5], a[Slice.Step(long.MinValue)].ToArray());
        Assert.Items([0, 1, 2], a[Slice.Between(long.MinValue, long.MaxValue, long.MaxValue)].ToArray());
        a[.., 1].Fill(7);
        a[0, ..][2] = 8;
        Assert.Items([0, 7, 8, 3, 7, 5], a);
    }

    public static void RandomSlicesAgreeWithNumPy()
    {
        string[] cases = Child.Python(
            Path.Join(Files.Checkout, "tests/oracles/slices.py"), $"{Program.Seed}", "2000").Split('\n');
        Assert.Equal(2000, cases.Length);
        foreach (string line in cases)
        {
            using var scope = new Scope();
            string[] fields = line.Split('|');
            long[] shape = Numbers(fields[0].Split(','));
            long[] elements = [.. Enumerable.Range(0, (int)shape.Aggregate(1L, (a, b) => a * b)).Select(i => (long)i)];
            NDArray<long> source = NDArray.From(elements).Reshape(shape);
            NDArray<long> View() => fields[1].Split(';').Aggregate(source, Apply);
            if (fields[2] == "IndexError")
            {
                Assert.Throws<ArgumentOutOfRangeException>(View);
            }
            else if (fields[2] == "ValueError")
            {
                Assert.Throws<ArgumentException>(View);
            }
            else
            {
                NDArray<long> view = View();
                Assert.Items(Numbers(fields[2].Split(',')), view.Shape, line);
                Assert.Items(Numbers(fields[3].Split(',')), view, line);
                Assert.Items(Numbers(fields[3].Split(',')), view.Copy().ToArray(), line);
            }
        }
    }

    public static void OverlappingAssign()
    {
        using NDArray<float> a = Counting(5);
        a[..] = a[Slice.Flip];
        Assert.Items([4, 3, 2, 1, 0], a);
        a[1..].Assign(a[..^1]);
        Assert.Items([4, 4, 3, 2, 1], a);
        Assert.Throws<ArgumentException>(() => a[1..] = a);
        Assert.Throws<ArgumentException>(() => a.Assign(a.Cast<int>()));
    }

    public static void ReshapeAndTransposeShareMemory()
    {
        using NDArray<float> a = Counting(2, 3);
        a[1, ..].Reshape(-1, 1)[2, 0] = 9;
        Assert.Items([0, 3, 1, 4, 2, 9], a.Transpose());
        Assert.Items([2, 3], a.Transpose(0, 1).Shape);
        Assert.Throws<ArgumentException>(() => a.Reshape(4));
        Assert.Throws<ArgumentException>(() => a.Transpose().Reshape(6));
    }

    public static void CopyAndCastAreIndependent()
    {
        using NDArray<double> a = NDArray.From([1.9, -300, double.NaN]);
        using NDArray<double> copy = a.ReadOnly().Copy();
        copy[0] = 5;
        Assert.Equal(1.9, a[0]);
        Assert.Items<sbyte>([1, -128, 0], a.Cast<sbyte>());
    }

    public static void ReadOnlyViewsRefuseWrites()
    {
        using NDArray<float> a = Counting(3);
        NDArray<float> view = a.ReadOnly()[1..].Reshape(2, 1);
        Assert.True(view.IsReadOnly && view.Retain().IsReadOnly && !a.IsReadOnly);
        Assert.Throws<InvalidOperationException>(() => view[0, 0] = 1, "read-only");
        Assert.Throws<InvalidOperationException>(view.Lease, "read-only");
        Assert.Throws<ArgumentException>(() => view.Fill(1), "read-only");
        Assert.Throws<ArgumentException>(() => view.CopyFrom([1, 2]), "read-only");
        Assert.Items([0, 1, 2], a);
    }

    public static void EveryElementTypeIsStored()
    {
        Check("bool", true, false);
        Check("int8", sbyte.MinValue, sbyte.MaxValue);
        Check("int16", short.MinValue, short.MaxValue);
        Check("int32", int.MinValue, int.MaxValue);
        Check("int64", long.MinValue, long.MaxValue);
        Check("uint8", byte.MinValue, byte.MaxValue);
        Check("uint16", ushort.MinValue, ushort.MaxValue);
        Check("uint32", uint.MinValue, uint.MaxValue);
        Check("uint64", ulong.MinValue, ulong.MaxValue);
        Check("float16", Half.MaxValue, Half.Epsilon);
        Check("bfloat16", (BFloat16)1.5f, (BFloat16)float.NaN);
        Check("float32", float.MaxValue, float.NaN);
        Check("float64", double.Epsilon, -0.0);
        Check("complex64", new Complex64(1, 2), new Complex64(3, -4));
        Check("complex128", new Complex(1, 2), new Complex(3, -4));
        Check("string", "a\0😀", "");
        Assert.Throws<ArgumentException>(() => NDArray.Zeros<decimal>(1), "Decimal");

        static void Check<T>(string name, T first, T second)
        {
            using NDArray<T> a = NDArray.From([first, second]);
            Assert.Equal((name, DType.Parse(name)), ($"{a.DType}", DType.Of<T>()));
            Assert.Items([second, first], a[Slice.Flip].ToArray());
            a[0] = a[1];
            Assert.Items([second, second], a);
            a.Fill(first);
            Assert.Items([first, first], a.Copy());
        }
    }

    public static void BFloat16RoundsAsTheRuntimeDoes()
    {
        Assert.Equal(1.5f, BFloat16.FromBits(0x3FC0));
        var random = new Random(Program.Seed);
        float[] values =
        [
            1.00390625f,
            1.01171875f,
            .. Enumerable.Range(0, 5000).Select(_ => BitConverter.Int32BitsToSingle((int)random.NextInt64())),
        ];
        Assert.Items([.. values.Select(value => (BFloat16)value)], NDArray.From(values).Cast<BFloat16>());
    }

    public static void OtherDTypesAreCarriedUntyped()
    {
        var lanes = new DType(2, 32, 4);
        using NDArray a = NDArray.Zeros(lanes, 2, 3);
        Assert.Equal((typeof(NDArray), lanes), (a.GetType(), a[1, 1..].Copy().DType));
    }

    public static void StringArraysHoldOnlyValidText()
    {
        using NDArray<string> a = NDArray.From(new[,] { { "a", "b" }, { "c", "d" } });
        Assert.Items(["a", "c", "b", "d"], a.Transpose());
        Assert.Throws<System.Text.EncoderFallbackException>(() => a.CopyFrom(["x", "y", "z", "\ud800"]));
        Assert.Throws<ArgumentException>(() => a[0, 0] = null!);
        Assert.Items(["a", "b", "c", "d"], a);
        Assert.Throws<InvalidOperationException>(a.Lease, "strings");
        Assert.Throws<ArgumentException>(() => UnsafeArrays.ToDLPack(a), "string");
    }

    public static void BadSizesAreRefused()
    {
        Assert.Throws<ArgumentException>(() => NDArray.Zeros<float>(-1));
        Assert.Throws<ArgumentException>(() => NDArray.Zeros<float>(new long[65]), "64");
        Assert.Throws<ArgumentException>(() => NDArray.Zeros<float>(1L << 40, 1L << 40), "overflows");
        Assert.Throws<OutOfMemoryException>(() => NDArray.Zeros<byte>(1L << 60));
        Assert.Throws<ArgumentException>(() => NDArray.From([1, 2, 3], 2, 2), "3 elements");
        Assert.Throws<ArgumentException>(() => NDArray.Wrap(new int[4], -2, -2));
        Assert.Throws<ArgumentException>(() => NDArray.Wrap(Array.Empty<int>(), 1L << 32, 1L << 32));
        Assert.Throws<ArgumentException>(() => Counting(3).CopyTo(new float[2]));
        Assert.Equal(0, NDArray.Wrap(Array.Empty<int>(), 0, 3)[.., 1].ToArray().Length);
    }

    public static void WrapSharesManagedMemory()
    {
        float[] vector = [0, 1, 2, 3];
        int[,] matrix = { { 1, 2, 3 }, { 4, 5, 6 } };
        byte[,,] cube = new byte[2, 3, 4];
        long before = Runtime.Live().Bytes;
        using var scope = new Scope();
        NDArray.Wrap(vector, 2, 2)[1, 0] = 7;
        NDArray.Wrap(vector.AsMemory(1, 2))[0] = 8;
        NDArray.Wrap(matrix)[1, 0] = 9;
        NDArray.Wrap(cube)[1, 2, 3] = 5;
        Assert.Items([0, 8, 7, 3], vector);
        Assert.Equal((9, (byte)5), (matrix[1, 0], cube[1, 2, 3]));
        Assert.True(NDArray.Wrap(new ReadOnlyMemory<float>(vector)).IsReadOnly);
        Assert.Equal(before, Runtime.Live().Bytes);
        NDArray.From(vector)[0] = 1;
        Assert.Equal(0, vector[0]);
    }

    public static void WrappedArraySurvivesCompactingGc()
    {
        (NDArray<int> a, WeakReference managed) = Collected.Elsewhere(() =>
        {
            GC.KeepAlive(Enumerable.Range(0, 1000).Select(_ => new byte[100]).ToList());
            int[] values = [1, 2, 3];
            return (NDArray.Wrap(values), new WeakReference(values));
        });
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        a[0] = 7;
        Assert.Items([7, 2, 3], a);
        Assert.Equal(7, Collected.Elsewhere(() => ((int[])managed.Target!)[0]));
        a.Dispose();
        Assert.True(Collected.IsGone(managed));
    }

    public static void LeasesLendContiguousMemory()
    {
        using NDArray<float> a = Counting(2, 3);
        using (Lease<float> row = a[1, ..].Lease())
        {
            row.Span.Reverse();
        }

        using ReadOnlyLease<float> all = a.ReadOnly().LeaseReadOnly();
        Assert.Items([0, 1, 2, 5, 4, 3], all.Span.ToArray());
    }

    public static void FlatSpanOfTransposedArrayIsAnError()
    {
        using NDArray<float> a = Counting(2, 3);
        Assert.Throws<InvalidOperationException>(a.Transpose().LeaseReadOnly, "contiguous");
        using Lease<float> copy = a.Transpose().Copy().Lease();
        Assert.Items([0, 3, 1, 4, 2, 5], copy.Span.ToArray());
    }

    public static void ToStringShowsShapeAndElements()
    {
        NDArray<float> a = Counting(2, 2);
        Assert.Equal("float32[2, 2] {0, 1, 2, 3}", $"{a}");
        Assert.Contains($"{Counting(1000)}", "19, ...}");
        a.Dispose();
        Assert.Equal("float32[2, 2] (closed)", $"{a}");
    }

    public static void NpyRoundTrip()
    {
        using var folder = new TemporaryFolder();
        Counting(2, 3).Transpose().Save(folder["ours.npy"]);
        const string Script = """
            import sys, numpy as np
            a = np.load(sys.argv[1])
            print(a.dtype, a.tolist())
            np.save(sys.argv[2], np.asfortranarray(a * 2).astype(">f8"))
            """;
        Assert.Equal(
            "float32 [[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]]",
            Child.Python("-c", Script, folder["ours.npy"], folder["theirs.npy"]));
        Assert.Items([0, 6, 2, 8, 4, 10], NDArray.Load<double>(folder["theirs.npy"]));
        using NDArray<float> mapped = NDArray.Load<float>(folder["ours.npy"], mapped: true);
        Assert.Equal((true, 4f), (mapped.IsReadOnly, mapped[1, 1]));
        Assert.Throws<ArgumentException>(() => NDArray.Load<int>(folder["ours.npy"]), "float32", "int32");
        Assert.Throws<FileNotFoundException>(() => NDArray.Load(folder["absent.npy"]), "absent.npy");
        Assert.Throws<ArgumentException>(() => NDArray.Load(folder["ours.npy"] + "\0x"), "NUL");
    }

    internal static NDArray<float> Counting(params long[] shape) =>
        NDArray.From(Enumerable.Range(0, (int)shape.Aggregate((a, b) => a * b)).Select(i => (float)i).ToArray(), shape);

    private static long[] Numbers(IEnumerable<string> texts) => [.. texts.Where(text => text != "").Select(long.Parse)];

    private static NDArray<long> Apply(NDArray<long> array, string step) => step.Trim().Split(' ') switch
    {
        ["slice", .. string[] indices] => array[Array.ConvertAll(indices, ParseSlice)],
        ["transpose", .. string[] axes] => array.Transpose(Array.ConvertAll(axes, int.Parse)),
        ["reshape", .. string[] extents] => array.Reshape(Numbers(extents)),
        _ => throw new FormatException(step),
    };

    private static Slice ParseSlice(string text)
    {
        long? Part(int i) => text.Split(':').ElementAtOrDefault(i) is { Length: > 0 } part ? long.Parse(part) : null;
        return text switch
        {
            "..." => Slice.Ellipsis,
            "None" => Slice.NewAxis,
            _ when text.Contains(':') => Slice.Between(Part(0), Part(1), Part(2) ?? 1),
            _ => new Index(Math.Abs(int.Parse(text)), fromEnd: text[0] == '-'),
        };
    }
}
