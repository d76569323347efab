using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule;

/// <summary>The type of an array's elements, as DLPack describes it.</summary>
/// <param name="Code">The family: 0 for signed integers, 1 for unsigned, 2 for floats, and so on.</param>
/// <param name="Bits">The size of one lane.</param>
/// <param name="Lanes">The lanes of a vector type; otherwise 1.</param>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct DType(byte Code, byte Bits, ushort Lanes = 1)
{
    private const byte Int = 0;
    private const byte UInt = 1;
    private const byte Float = 2;
    private const byte BFloat = 4;
    private const byte ComplexFloat = 5;
    private const byte Bool = 6;
    private const byte String = 255;

    private static readonly Element[] Elements =
    [
        new Element<float>(Float, 32),
        new Element<double>(Float, 64),
        new Element<long>(Int, 64),
        new Element<int>(Int, 32),
        new Element<short>(Int, 16),
        new Element<sbyte>(Int, 8),
        new Element<ulong>(UInt, 64),
        new Element<uint>(UInt, 32),
        new Element<ushort>(UInt, 16),
        new Element<byte>(UInt, 8),
        new Element<bool>(Bool, 8),
        new Element<Half>(Float, 16),
        new Element<BFloat16>(BFloat, 16),
        new Element<Complex64>(ComplexFloat, 64),
        new Element<Complex>(ComplexFloat, 128),
        new Element<string>(String, 64),
    ];

    internal bool IsInteger => Code is Int or UInt;

    internal bool IsFloat => Code is Float or BFloat;

    /// <summary>Whether elements are whole bytes that may be read in place.</summary>
    internal bool IsPlain => Code != String && Bits % 8 == 0;

    internal int ByteCount => Bits / 8 * Lanes;

    /// <summary>The dtype whose elements are of type T.</summary>
    /// <exception cref="ArgumentException">No array holds that type.</exception>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static DType Of<T>() => Known<T>.Exists ? Known<T>.DType : throw Unknown(typeof(T));

    /// <summary>The dtype with a NumPy-style name, such as <c>float32</c>.</summary>
    public static DType Parse(string name)
    {
        using Value parts = Builtins.Invoke("ferrule.dtype", name);
        return new DType((byte)parts.Items[0].Bits, (byte)parts.Items[1].Bits, (ushort)parts.Items[2].Bits);
    }

    /// <summary>The NumPy-style name.</summary>
    public override string ToString() => Builtins.Call<string>("ferrule.dtype_name", (int)Code, (int)Bits, (int)Lanes);

    internal static bool TryOf(Type type, out DType dtype)
    {
        foreach (Element element in Elements)
        {
            if (element.Type == type)
            {
                dtype = element.DType;
                return true;
            }
        }

        dtype = default;
        return false;
    }

    /// <summary>Wraps an array of this dtype: typed if .NET has a type for its elements.</summary>
    internal NDArray CreateArray(Reference reference)
    {
        foreach (Element element in Elements)
        {
            if (element.DType == this)
            {
                return element.CreateArray(reference);
            }
        }

        return new NDArray(reference);
    }

    private static ArgumentException Unknown(Type type) => new($"No array has elements of type {type}.");

    private static class Known<T>
    {
        public static readonly DType DType;
        public static readonly bool Exists = TryOf(typeof(T), out DType);
    }

    private abstract class Element(Type type, DType dtype)
    {
        public Type Type { get; } = type;

        public DType DType { get; } = dtype;

        public abstract NDArray CreateArray(Reference reference);
    }

    private sealed class Element<T>(byte code, byte bits) : Element(typeof(T), new DType(code, bits))
    {
        public override NDArray CreateArray(Reference reference) => new NDArray<T>(reference);
    }
}

/// <summary>Where an array's memory is, as DLPack describes it.</summary>
/// <param name="Type">DLPack's device type: 1 for the CPU, 2 for CUDA, and so on.</param>
/// <param name="Id">Which device of that type.</param>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct Device(int Type, int Id = 0)
{
    private const int CudaHost = 3;
    private const int RocmHost = 11;

    /// <summary>Main memory.</summary>
    public static Device Cpu => new(1);

    internal bool IsCpu => Type == Cpu.Type;

    /// <summary>Whether the CPU can read and write there, as it can pinned host memory.</summary>
    internal bool IsHost => IsCpu || Type is CudaHost or RocmHost;

    /// <summary>The device's name, such as <c>cpu</c> or <c>cuda:0</c>.</summary>
    public override string ToString() => IsCpu ? "cpu" : $"{Builtins.Call<string>("ferrule.device_name", Type)}:{Id}";
}
