using System.Runtime.InteropServices;

namespace Ferrule;

/// <summary>A 16-bit float with the range of a <see cref="float"/> and 8 bits of precision.</summary>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct BFloat16 : IFormattable
{
    private BFloat16(ushort bits) => Bits = bits;

    /// <summary>The stored bits, which are the upper half of a float's.</summary>
    public ushort Bits { get; }

    /// <summary>Widens, exactly.</summary>
    public static implicit operator float(BFloat16 value) => BitConverter.UInt32BitsToSingle((uint)value.Bits << 16);

    /// <summary>Rounds to the nearest value, and to the even one in a tie.</summary>
    public static explicit operator BFloat16(float value)
    {
        uint bits = BitConverter.SingleToUInt32Bits(value);

        // Rounding could carry a NaN's payload away and leave an infinity.
        return new BFloat16(
            (ushort)(float.IsNaN(value) ? (bits >> 16) | 0x40 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16));
    }

    /// <summary>The value that has these bits.</summary>
    public static BFloat16 FromBits(ushort bits) => new(bits);

    /// <summary>Compares as <see cref="float.Equals(float)"/> does.</summary>
    public bool Equals(BFloat16 other) => ((float)this).Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => ((float)this).GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => ToString(null, null);

    /// <inheritdoc/>
    public string ToString(string? format, IFormatProvider? formatProvider) =>
        ((float)this).ToString(format, formatProvider);
}

/// <summary>A complex number of two floats. <see cref="System.Numerics.Complex"/> is the one of two doubles.</summary>
/// <param name="Real">The real part.</param>
/// <param name="Imaginary">The imaginary part.</param>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct Complex64(float Real, float Imaginary);
