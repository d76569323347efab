using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

// The ways to make an array.
public unsafe partial class NDArray
{
    /// <summary>A new array of zeros, or of empty strings.</summary>
    public static NDArray Zeros(DType dtype, params long[] shape) => Create(dtype, shape, ArrayFlags.None);

    /// <inheritdoc cref="Zeros(DType, long[])"/>
    public static NDArray<T> Zeros<T>(params long[] shape) => (NDArray<T>)Zeros(DType.Of<T>(), shape);

    /// <summary>A new array of rank 0.</summary>
    public static NDArray<T> Scalar<T>(T value) => Copied(new ReadOnlySpan<T>(in value), []);

    /// <summary>Copies values in row-major order into a new array: a vector if no shape is given.</summary>
    public static NDArray<T> From<T>(ReadOnlySpan<T> values, params long[] shape) =>
        Copied(values, ShapeOf(values.Length, shape));

    /// <inheritdoc cref="From{T}(ReadOnlySpan{T}, long[])"/>
    public static NDArray<T> From<T>(T[] values, params long[] shape)
    {
        ArgumentNullException.ThrowIfNull(values);
        return From(new ReadOnlySpan<T>(values), shape);
    }

    /// <summary>Copies a matrix into a new array.</summary>
    public static NDArray<T> From<T>(T[,] values)
    {
        long[] shape = ShapeOf(values);
        ref T first = ref Unsafe.As<byte, T>(ref MemoryMarshal.GetArrayDataReference(values));
        return Copied(MemoryMarshal.CreateReadOnlySpan(ref first, values.Length), shape);
    }

    /// <summary>
    /// Shares managed memory, which stays pinned until the array is freed: as a vector if no shape
    /// is given.
    /// </summary>
    public static NDArray<T> Wrap<T>(Memory<T> values, params long[] shape)
        where T : unmanaged => Pinned<T>(values, shape, ArrayFlags.Borrowed);

    /// <inheritdoc cref="Wrap{T}(Memory{T}, long[])"/>
    public static NDArray<T> Wrap<T>(T[] values, params long[] shape)
        where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(values);
        return Wrap(values.AsMemory(), shape);
    }

    /// <summary>Shares managed memory as a read-only array, which pins it until it is freed.</summary>
    public static NDArray<T> Wrap<T>(ReadOnlyMemory<T> values, params long[] shape)
        where T : unmanaged => Pinned(values, shape, ArrayFlags.Borrowed | ArrayFlags.ReadOnly);

    /// <summary>Shares a matrix, which stays pinned until the array is freed.</summary>
    public static NDArray<T> Wrap<T>(T[,] values)
        where T : unmanaged => Pinned<T>(values);

    /// <summary>Shares an array of rank 3, which stays pinned until the array is freed.</summary>
    public static NDArray<T> Wrap<T>(T[,,] values)
        where T : unmanaged => Pinned<T>(values);

    /// <summary>Reads a .npy file.</summary>
    /// <param name="path">The file.</param>
    /// <param name="mapped">Whether to map the file, read-only, instead of reading it.</param>
    public static NDArray Load(string path, bool mapped = false)
    {
        Value result;
        uint flags = mapped ? Imports.LoadMapped : 0;
        return Own(Imports.ferrule_array_load(Text.Terminated(path, nameof(path)), flags, &result), &result);
    }

    /// <summary>Reads a .npy file whose elements are of type T.</summary>
    /// <exception cref="ArgumentException">The file has another dtype.</exception>
    public static NDArray<T> Load<T>(string path, bool mapped = false)
    {
        NDArray array = Load(path, mapped);
        if (array is not NDArray<T> typed)
        {
            array.Dispose();
            throw new ArgumentException($"{path} holds {array.DType}, not {DType.Of<T>()}.", nameof(path));
        }

        return typed;
    }

    /// <summary>Wraps the array that a native function made, in the current scope.</summary>
    internal static NDArray Own(int status, Value* result) =>
        (NDArray)Objects.Create(Errors.Check(status, result), Scope.Current);

    /// <summary>An owned array over memory that lasts until release runs, which it does on failure too.</summary>
    internal static Value Over(
        void* data,
        DType dtype,
        Device device,
        long[] shape,
        long[]? strides,
        ArrayFlags flags,
        Action? release,
        nint stream = 0)
    {
        fixed (long* extents = shape, steps = strides)
        {
            var tensor = new Tensor
            {
                Data = (byte*)data,
                Device = device,
                Rank = shape.Length,
                DType = dtype,
                Shape = extents,
                Strides = steps,
            };
            (nint owner, nint deleter) = release is null ? (0, 0) : (Contexts.Hold(release), Contexts.Deleter);
            Value result;
            return Errors.Check(Imports.ferrule_array_wrap(&tensor, flags, stream, owner, deleter, &result), &result);
        }
    }

    /// <summary>An owned array that pins managed memory, which the shape must cover exactly.</summary>
    internal static Value Pin<T>(ReadOnlyMemory<T> values, long[] shape, ArrayFlags flags)
    {
        DType dtype = DType.Of<T>();
        MemoryHandle pin = values.Pin();
        return Over(pin.Pointer, dtype, Device.Cpu, shape, null, flags, pin.Dispose);
    }

    private static NDArray Create(DType dtype, ReadOnlySpan<long> shape, ArrayFlags flags)
    {
        Value result;
        return Own(Imports.ferrule_array_create(dtype, shape.Length, [.. shape], flags, &result), &result);
    }

    private static NDArray<T> Copied<T>(ReadOnlySpan<T> values, long[] shape)
    {
        DType dtype = DType.Of<T>();
        var array = (NDArray<T>)Create(dtype, shape, dtype.IsPlain ? ArrayFlags.Uninitialized : ArrayFlags.None);
        try
        {
            array.CopyFrom(values);
            return array;
        }
        catch
        {
            array.Dispose();
            throw;
        }
    }

    private static NDArray<T> Pinned<T>(ReadOnlyMemory<T> values, long[] shape, ArrayFlags flags) =>
        (NDArray<T>)Objects.Create(Pin(values, ShapeOf(values.Length, shape), flags), Scope.Current);

    private static NDArray<T> Pinned<T>(Array values)
    {
        DType dtype = DType.Of<T>();
        long[] shape = ShapeOf(values);
        GCHandle pin = GCHandle.Alloc(values, GCHandleType.Pinned);
        Value array = Over(
            (void*)pin.AddrOfPinnedObject(), dtype, Device.Cpu, shape, null, ArrayFlags.Borrowed, pin.Free);
        return (NDArray<T>)Objects.Create(array, Scope.Current);
    }

    private static long[] ShapeOf(Array values)
    {
        ArgumentNullException.ThrowIfNull(values);
        return [.. Enumerable.Range(0, values.Rank).Select(values.GetLongLength)];
    }

    /// <summary>A private copy of a shape that covers exactly count elements.</summary>
    private static long[] ShapeOf(int count, long[] shape)
    {
        shape = shape.Length == 0 ? [count] : [.. shape];

        // The product saturates, so that an overflow cannot come out right by chance.
        Int128 size = shape.Aggregate(
            Int128.One, (product, extent) => Int128.Clamp(product * extent, 0, long.MaxValue));
        return size == count && shape.Min() >= 0
            ? shape
            : throw new ArgumentException(
                $"The shape [{string.Join(", ", shape)}] does not fit {count} elements.", nameof(shape));
    }
}
