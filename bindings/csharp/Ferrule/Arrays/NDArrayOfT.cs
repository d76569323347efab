using System.Collections;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>An n-dimensional array whose elements can be read and written.</summary>
/// <typeparam name="T">
/// A primitive number, bool, string, <see cref="Half"/>, <see cref="BFloat16"/>,
/// <see cref="Complex64"/> or <see cref="System.Numerics.Complex"/>.
/// </typeparam>
public class NDArray<T> : NDArray, IEnumerable<T>
{
    private const int PrintedElements = 20;

    /// <summary>For generated classes: takes over a native array.</summary>
    protected internal NDArray(Reference reference)
        : base(reference)
    {
        if (DType != DType.Of<T>())
        {
            throw new InvalidCastException($"Expected an array of {DType.Of<T>()}, but got one of {DType}.");
        }
    }

    private NDArray(NDArray parent, Layout layout, bool readOnly)
        : base(parent, layout, readOnly)
    {
    }

    private static bool IsText => RuntimeHelpers.IsReferenceOrContainsReferences<T>();

    /// <summary>An element of a vector.</summary>
    public T this[Position i]
    {
        get => Read(Layout.Locate([i]));
        set => Write(Layout.Locate([i]), value);
    }

    /// <summary>An element of a matrix.</summary>
    public T this[Position i, Position j]
    {
        get => Read(Layout.Locate([i, j]));
        set => Write(Layout.Locate([i, j]), value);
    }

    /// <summary>An element of an array of rank 3.</summary>
    public T this[Position i, Position j, Position k]
    {
        get => Read(Layout.Locate([i, j, k]));
        set => Write(Layout.Locate([i, j, k]), value);
    }

    /// <summary>An element of an array of rank 4.</summary>
    public T this[Position i, Position j, Position k, Position l]
    {
        get => Read(Layout.Locate([i, j, k, l]));
        set => Write(Layout.Locate([i, j, k, l]), value);
    }

    /// <summary>An element of an array of any rank.</summary>
    public T this[params Position[] index]
    {
        get => Read(Layout.Locate(index));
        set => Write(Layout.Locate(index), value);
    }

    /// <summary>A view; axes that are left out are taken whole. Setting it copies, as Assign does.</summary>
    public new NDArray<T> this[params Slice[] slices]
    {
        get => (NDArray<T>)base[slices];
        set => base[slices] = value;
    }

    /// <inheritdoc cref="NDArray.Reshape"/>
    public new NDArray<T> Reshape(params long[] shape) => (NDArray<T>)base.Reshape(shape);

    /// <inheritdoc cref="NDArray.Transpose"/>
    public new NDArray<T> Transpose(params int[] axes) => (NDArray<T>)base.Transpose(axes);

    /// <inheritdoc cref="NDArray.ReadOnly"/>
    public new NDArray<T> ReadOnly() => (NDArray<T>)base.ReadOnly();

    /// <inheritdoc cref="NDArray.Copy()"/>
    public new NDArray<T> Copy() => (NDArray<T>)base.Copy();

    /// <inheritdoc cref="NDArray.Retain"/>
    public new NDArray<T> Retain() => (NDArray<T>)base.Retain();

    /// <summary>The element of an array that has exactly one, whatever its rank.</summary>
    public T ToScalar() =>
        Size == 1
            ? Read(Layout.Offset)
            : throw new InvalidOperationException($"The array has {Size} elements, not one.");

    /// <summary>A copy of the elements in row-major order.</summary>
    public T[] ToArray()
    {
        T[] values = GC.AllocateUninitializedArray<T>(SpanLength());
        CopyTo(values);
        return values;
    }

    /// <summary>Copies the elements in row-major order to a span of exactly their number.</summary>
    public unsafe void CopyTo(Span<T> destination)
    {
        RequireSize(destination.Length, nameof(destination));
        if (IsText)
        {
            int i = 0;
            foreach (T element in this)
            {
                destination[i++] = element;
            }

            return;
        }

        fixed (byte* data = &Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(destination)))
        {
            using Value target = Over(data, DType, Device.Cpu, Layout.Shape, null, ArrayFlags.Borrowed, null);
            using Value source = ToOwned();
            Assign(target, source);
        }
    }

    /// <summary>Sets the elements in row-major order from a span of exactly their number.</summary>
    public unsafe void CopyFrom(ReadOnlySpan<T> source)
    {
        RequireSize(source.Length, nameof(source));
        if (IsText)
        {
            // Staged, so that a string which cannot be stored leaves this array as it was.
            using var staged = (NDArray<T>)Zeros(DType, Layout.Shape);
            for (int i = 0; i < source.Length; i++)
            {
                staged.Write(i, source[i]);
            }

            Assign(staged);
            return;
        }

        fixed (byte* data = &Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(source)))
        {
            using Value from = Over(
                data, DType, Device.Cpu, Layout.Shape, null, ArrayFlags.Borrowed | ArrayFlags.ReadOnly, null);
            using Value target = ToOwned();
            Assign(target, from);
        }
    }

    /// <summary>Sets every element.</summary>
    public unsafe void Fill(T value)
    {
        using NDArray<T> one = Scalar(value);
        using Hazard hazard = one.Protect();
        Value result;
        int status = Imports.ferrule_array_view(
            hazard.Pointer, Rank, Layout.Shape, new long[Rank], 0, ArrayFlags.ReadOnly, &result);
        using Value broadcast = Errors.Check(status, &result);
        using Value target = ToOwned();
        Assign(target, broadcast);
    }

    /// <summary>Lends the elements of a contiguous, writable array as a span.</summary>
    /// <exception cref="InvalidOperationException">
    /// The array is strided, read-only, too long or not on the CPU.
    /// </exception>
    public Lease<T> Lease()
    {
        RequireWritable();
        return new Lease<T>(Lend());
    }

    /// <summary>Lends the elements of a contiguous array as a read-only span.</summary>
    /// <exception cref="InvalidOperationException">The array is strided, too long or not on the CPU.</exception>
    public ReadOnlyLease<T> LeaseReadOnly() => new(Lend());

    /// <summary>The elements in row-major order.</summary>
    public IEnumerator<T> GetEnumerator()
    {
        long[] index = new long[Rank];
        long offset = Layout.Offset;
        for (long i = 0; i < Size; i++)
        {
            yield return Read(offset);
            offset += Layout.Advance(index);
        }
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    /// <summary>The dtype, the shape and the first elements, such as <c>float32[3] {0, 1, 2}</c>.</summary>
    public override string ToString()
    {
        if (IsClosed || !Device.IsHost)
        {
            return base.ToString();
        }

        IEnumerable<string?> first = this.Take(PrintedElements).Select(
            each => Convert.ToString(each, CultureInfo.InvariantCulture));
        return $"{base.ToString()} {{{string.Join(", ", first)}{(Size > PrintedElements ? ", ..." : "")}}}";
    }

    private protected sealed override NDArray View(Layout layout, bool readOnly) =>
        new NDArray<T>(this, layout, readOnly);

    // Nothing between a hazard and its end can throw, so these two need no finally block.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private unsafe T Read(long offset)
    {
        if (IsText)
        {
            return ReadText(offset);
        }

        RequireCpu();
        Hazard hazard = Protect();
        T value = Unsafe.ReadUnaligned<T>(Data + (offset * Unsafe.SizeOf<T>()));
        hazard.Dispose();
        return value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private unsafe void Write(long offset, T value)
    {
        RequireWritable();
        if (IsText)
        {
            WriteText(offset, value);
            return;
        }

        RequireCpu();
        Hazard hazard = Protect();
        Unsafe.WriteUnaligned(Data + (offset * Unsafe.SizeOf<T>()), value);
        hazard.Dispose();
    }

    private unsafe T ReadText(long offset)
    {
        using Value element = ElementView(offset);
        Value result;
        return Codec<T>.Take(Imports.ferrule_array_get(element.Object, 0, [], &result), &result);
    }

    private unsafe void WriteText(long offset, T value)
    {
        using Value element = ElementView(offset);
        using Value text = Codec<T>.Write(value, 0);
        Value result;
        Errors.Check(Imports.ferrule_array_set(element.Object, 0, [], text, &result), &result);
    }

    private unsafe Value ElementView(long offset)
    {
        using Hazard hazard = Protect();
        Value result;
        int status = Imports.ferrule_array_view(hazard.Pointer, 0, [], [], offset, ArrayFlags.None, &result);
        return Errors.Check(status, &result);
    }

    private unsafe LeasedMemory<T> Lend()
    {
        RequireCpu();
        if (IsText || !IsContiguous)
        {
            throw new InvalidOperationException(IsText
                ? "An array of strings has no span. Use ToArray or the indexer."
                : "Only a contiguous array has a span. Use Copy or ToArray first.");
        }

        int length = SpanLength();
        using Hazard hazard = Protect();
        return new LeasedMemory<T>(hazard.Pointer, Data + (Layout.Offset * Unsafe.SizeOf<T>()), length);
    }

    private int SpanLength() => Size <= int.MaxValue
        ? (int)Size
        : throw new InvalidOperationException(
            $"{Size} elements are too many for a span or a .NET array. Take a slice first.");

    private void RequireSize(int length, string parameter)
    {
        if (length != Size)
        {
            throw new ArgumentException($"The span has {length} elements, but the array has {Size}.", parameter);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void RequireCpu()
    {
        if (!Device.IsHost)
        {
            Refuse(Device);
        }

        static void Refuse(Device device) =>
            throw new InvalidOperationException($"The array is on {device}, which the CPU cannot read or write.");
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void RequireWritable()
    {
        if (IsReadOnly)
        {
            Refuse();
        }

        static void Refuse() => throw new InvalidOperationException("The array is read-only.");
    }
}
