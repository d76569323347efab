using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>Exchanges arrays with other native libraries by address. A wrong one can crash the process.</summary>
public static unsafe class UnsafeArrays
{
    /// <summary>Makes an array over another library's memory, such as a camera's frame.</summary>
    /// <param name="data">The address of the first element.</param>
    /// <param name="shape">The extent of each axis.</param>
    /// <param name="strides">The distance between neighbours in elements; null for row-major order.</param>
    /// <param name="release">
    /// Runs exactly once, on any thread, when nothing uses the memory any more or this call fails.
    /// An exception from it is dropped.
    /// </param>
    /// <param name="readOnly">Whether to refuse writes.</param>
    /// <param name="device">Where the memory is; null for the CPU.</param>
    /// <param name="stream">The device stream that works on the memory, for native functions to use.</param>
    public static NDArray<T> Wrap<T>(
        nint data,
        long[] shape,
        long[]? strides = null,
        Action? release = null,
        bool readOnly = false,
        Device? device = null,
        nint stream = 0)
        where T : unmanaged
    {
        if (shape is null
            || (strides is not null && strides.Length != shape.Length)
            || !DType.TryOf(typeof(T), out DType dtype))
        {
            release?.Invoke();
            throw new ArgumentException(
                $"An array of {typeof(T)} needs a dtype, a shape, and one stride for each axis or none.");
        }

        ArrayFlags flags = ArrayFlags.Borrowed | (readOnly ? ArrayFlags.ReadOnly : ArrayFlags.None);
        Value array = NDArray.Over((void*)data, dtype, device ?? Device.Cpu, shape, strides, flags, release, stream);
        return (NDArray<T>)Objects.Create(array, Scope.Current);
    }

    /// <summary>Takes over a DLManagedTensorVersioned. Its deleter runs exactly once, also on failure.</summary>
    public static NDArray FromDLPack(nint tensor)
    {
        Value result;
        return NDArray.Own(Imports.ferrule_array_from_dlpack(tensor, &result), &result);
    }

    /// <summary>Shares an array as a DLManagedTensorVersioned, whose deleter the receiver must call once.</summary>
    public static nint ToDLPack(NDArray array)
    {
        ArgumentNullException.ThrowIfNull(array);
        using Value owned = array.ToOwned();
        Value result;
        Errors.Check(Imports.ferrule_array_to_dlpack(owned.Object, out nint tensor, &result), &result);
        return tensor;
    }
}
