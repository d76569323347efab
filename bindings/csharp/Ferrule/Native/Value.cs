using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>What a <see cref="Value"/> holds. From String on, that is a counted object.</summary>
internal enum Tag
{
    /// <summary>Not native: marks an argument that is a wrapper, or null.</summary>
    Wrapper = -2,

    /// <summary>Not native: marks what has yet to be converted.</summary>
    Pending = -1,
    None = 0,
    Bool = 1,
    Int = 2,
    UInt = 3,
    Float = 4,
    Enum = 5,
    Duration = 6,
    StringView = 16,
    BytesView = 17,
    ArrayView = 18,
    String = 32,
    Bytes = 33,
    Array = 34,
    List = 35,
    Tuple = 36,
    Record = 37,
    Map = 38,
    Function = 39,
    Module = 40,
    Instance = 41,
    Error = 42,
    Variant = 43,
    Stream = 44,
    Set = 45,
    Complex = 46,
    Options = 47,
}

/// <summary>ferrule_value. Only its owner disposes it, and only once.</summary>
[StructLayout(LayoutKind.Sequential)]
[method: MethodImpl(MethodImplOptions.AggressiveInlining)]
internal readonly unsafe struct Value(Tag tag, long bits, uint extra = 0) : IDisposable
{
    public readonly Tag Tag = tag;
    public readonly uint Extra = extra;
    public readonly long Bits = bits;

    public nint Object => (nint)Bits;

    public double Real => BitConverter.Int64BitsToDouble(Bits);

    /// <summary>The items of a list or map object, borrowed from this value.</summary>
    public ReadOnlySpan<Value> Items =>
        new(Imports.ferrule_object_items(Object, out nuint count), checked((int)count));

    /// <summary>The contents of a string or bytes, borrowed from this value.</summary>
    public ReadOnlySpan<byte> Data =>
        new(Imports.ferrule_value_data(this, out nuint size), checked((int)size));

    public static Value OfReal(double real) => new(Tag.Float, BitConverter.DoubleToInt64Bits(real));

    /// <summary>Converts a bool or a primitive number. The JIT keeps only the line for T.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool TryFromScalar<T>(T scalar, out Value value)
    {
        value = typeof(T) == typeof(long) ? new(Tag.Int, (long)(object)scalar!)
            : typeof(T) == typeof(int) ? new(Tag.Int, (int)(object)scalar!)
            : typeof(T) == typeof(short) ? new(Tag.Int, (short)(object)scalar!)
            : typeof(T) == typeof(sbyte) ? new(Tag.Int, (sbyte)(object)scalar!)
            : typeof(T) == typeof(ulong) ? new(Tag.UInt, (long)(ulong)(object)scalar!)
            : typeof(T) == typeof(uint) ? new(Tag.Int, (uint)(object)scalar!)
            : typeof(T) == typeof(ushort) ? new(Tag.Int, (ushort)(object)scalar!)
            : typeof(T) == typeof(byte) ? new(Tag.Int, (byte)(object)scalar!)
            : typeof(T) == typeof(double) ? OfReal((double)(object)scalar!)
            : typeof(T) == typeof(float) ? OfReal((float)(object)scalar!)
            : typeof(T) == typeof(bool) ? new(Tag.Bool, (bool)(object)scalar! ? 1 : 0)
            : default;
        return value.Tag != Tag.None;
    }

    /// <summary>Reads a scalar that is already in the form in which a check delivers T.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryToScalar<T>(out T scalar)
    {
        if (typeof(T) == typeof(bool))
        {
            scalar = (T)(object)(Bits != 0);
            return Tag == Tag.Bool;
        }

        if (typeof(T) == typeof(double))
        {
            scalar = (T)(object)Real;
            return Tag == Tag.Float;
        }

        if (typeof(T) == typeof(float))
        {
            scalar = (T)(object)(float)Real;
            return Tag == Tag.Float && (float.IsFinite((float)Real) || !double.IsFinite(Real));
        }

        // An integer fits if cutting it down to T loses nothing.
        scalar = typeof(T) == typeof(long) ? (T)(object)Bits
            : typeof(T) == typeof(int) ? (T)(object)(int)Bits
            : typeof(T) == typeof(short) ? (T)(object)(short)Bits
            : typeof(T) == typeof(sbyte) ? (T)(object)(sbyte)Bits
            : typeof(T) == typeof(ulong) ? (T)(object)(ulong)Bits
            : typeof(T) == typeof(uint) ? (T)(object)(uint)Bits
            : typeof(T) == typeof(ushort) ? (T)(object)(ushort)Bits
            : typeof(T) == typeof(byte) ? (T)(object)(byte)Bits
            : default!;
        return TryFromScalar(scalar, out Value again) && again.Tag == Tag && again.Bits == Bits;
    }

    /// <summary>An owned equal of a borrowed object.</summary>
    public Value Retain()
    {
        Imports.ferrule_object_retain(Object);
        return this;
    }

    public void Dispose()
    {
        if (Tag >= Tag.String)
        {
            Imports.ferrule_object_release(Object);
        }
    }
}
