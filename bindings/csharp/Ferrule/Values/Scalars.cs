using System.Diagnostics;
using System.Numerics;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>An integer or a bool, where the value is not already in the form in which a check delivers T.</summary>
internal sealed class IntegerCodec<T> : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope)
    {
        if (typeof(T) == typeof(bool) || value.Tag is not (Tag.Int or Tag.UInt or Tag.Enum))
        {
            throw Mismatch(value);
        }

        // With the top bit clear, the bits mean the same under either tag.
        Tag tag = value.Bits >= 0 ? (typeof(T) == typeof(ulong) ? Tag.UInt : Tag.Int)
            : value.Tag == Tag.UInt ? Tag.UInt
            : Tag.Int;
        return new Value(tag, value.Bits).TryToScalar(out T scalar) ? scalar : throw new OverflowException(
            $"{(value.Tag == Tag.UInt ? (Int128)(ulong)value.Bits : value.Bits)} is out of range for {typeof(T)}.");
    }

    protected override Value WriteSome(T value, int depth) =>
        Value.TryFromScalar(value, out Value scalar) ? scalar : throw new UnreachableException();
}

internal sealed class FloatCodec<T> : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope)
    {
        double real = value.Tag == Tag.Float ? value.Real
            : value.Tag == Tag.Int && (Int128)(double)value.Bits == value.Bits ? value.Bits
            : throw Mismatch(value);
        T result = typeof(T) == typeof(float) ? (T)(object)(float)real
            : typeof(T) == typeof(Half) ? (T)(object)(Half)real
            : typeof(T) == typeof(BFloat16) ? (T)(object)(BFloat16)(float)real
            : (T)(object)real;
        return double.IsFinite(real) && !double.IsFinite(Widen(result))
            ? throw new OverflowException($"{real} is out of range for {typeof(T)}.")
            : result;
    }

    protected override Value WriteSome(T value, int depth) => Value.OfReal(Widen(value));

    private static double Widen(T value) => value switch
    {
        float single => single,
        Half half => (double)half,
        BFloat16 brain => (float)brain,
        _ => (double)(object)value!,
    };
}

/// <summary>A duration, rounded to the nearest tick.</summary>
internal sealed class DurationCodec : Codec<TimeSpan>
{
    protected override TimeSpan ReadSome(in Value value, Scope? scope)
    {
        double seconds = value.Tag == Tag.Duration ? value.Real : throw Mismatch(value);

        // The whole seconds apart, since their product with the ticks would be rounded.
        double whole = Math.Truncate(seconds);
        return Math.Abs(seconds) <= TimeSpan.MaxValue.TotalSeconds
            ? new TimeSpan(long.CreateSaturating(
                ((Int128)whole * TimeSpan.TicksPerSecond)
                + (long)Math.Round((seconds - whole) * TimeSpan.TicksPerSecond)))
            : throw new OverflowException($"A duration of {seconds} seconds is out of range for {typeof(TimeSpan)}.");
    }

    protected override Value WriteSome(TimeSpan value, int depth) => Interop.Argument.Scalar(value).Immediate;
}

/// <summary><see cref="Complex"/> or <see cref="Complex64"/>.</summary>
internal sealed class ComplexCodec<T> : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope) =>
        value.Tag is not (Tag.Complex or Tag.Tuple) || value.Items is not [var real, var imaginary]
            ? throw Mismatch(value)
            : typeof(T) == typeof(Complex)
            ? (T)(object)new Complex(Codec<double>.Read(real, null), Codec<double>.Read(imaginary, null))
            : (T)(object)new Complex64(Codec<float>.Read(real, null), Codec<float>.Read(imaginary, null));

    protected override Value WriteSome(T value, int depth)
    {
        Complex number = value is Complex64 narrow ? new(narrow.Real, narrow.Imaginary) : (Complex)(object)value!;
        using var parts = new OwnedItems(depth, 2);
        parts.Add(Value.OfReal(number.Real));
        parts.Add(Value.OfReal(number.Imaginary));
        return parts.Finish(Tag.Complex);
    }
}

internal sealed class OptionalCodec<T> : Codec<T?>
    where T : struct
{
    protected override T? ReadSome(in Value value, Scope? scope) => Codec<T>.Read(value, scope);

    protected override Value WriteSome(T? value, int depth) => Codec<T>.Write(value.GetValueOrDefault(), depth);
}

internal sealed class StringCodec : Codec<string>
{
    protected override string ReadSome(in Value value, Scope? scope) =>
        value.Tag is Tag.String or Tag.StringView ? Text.Decode(value.Data) : throw Mismatch(value);

    protected override Value WriteSome(string value, int depth) => Text.Create(value);
}

internal sealed unsafe class BytesCodec : Codec<byte[]>
{
    protected override byte[] ReadSome(in Value value, Scope? scope) =>
        value.Tag is Tag.Bytes or Tag.BytesView ? value.Data.ToArray() : throw Mismatch(value);

    protected override Value WriteSome(byte[] value, int depth)
    {
        fixed (byte* data = value)
        {
            Value result;
            return Errors.Check(Imports.ferrule_bytes_create(data, (nuint)value.Length, &result), &result);
        }
    }
}
