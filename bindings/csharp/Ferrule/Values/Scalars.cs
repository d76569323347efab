using System.Globalization;
using System.Numerics;
using Ferrule.Native;

namespace Ferrule.Values;

internal sealed class BoolConverter() : Converter(typeof(bool))
{
    protected override object ReadSome(in Value value, Scope? scope) =>
        value.Tag == Tag.Bool ? value.Bits != 0 : throw Mismatch(value);

    protected override Value WriteSome(object value, int depth) => new(Tag.Bool, (bool)value ? 1 : 0);
}

internal sealed class IntegerConverter<T>() : Converter(typeof(T))
    where T : struct, IBinaryInteger<T>
{
    protected override object ReadSome(in Value value, Scope? scope) => value.Tag switch
    {
        Tag.Int or Tag.Enum => T.CreateChecked(value.Bits),
        Tag.UInt => T.CreateChecked((ulong)value.Bits),
        _ => throw Mismatch(value),
    };

    protected override Value WriteSome(object value, int depth) =>
        new(value is ulong ? Tag.UInt : Tag.Int, long.CreateTruncating((T)value));
}

internal sealed class FloatConverter(Type type) : Converter(type)
{
    protected override object ReadSome(in Value value, Scope? scope)
    {
        double real = value.Tag switch
        {
            Tag.Float => value.Real,
            Tag.Int when (Int128)(double)value.Bits == value.Bits => value.Bits,
            _ => throw Mismatch(value),
        };
        object result = Type == typeof(float) ? (float)real
            : Type == typeof(Half) ? (Half)real
            : Type == typeof(BFloat16) ? (BFloat16)(float)real
            : (object)real;
        return double.IsFinite(real) && !double.IsFinite(Widen(result))
            ? throw new OverflowException($"{real} is out of range for {Type}.")
            : result;
    }

    protected override Value WriteSome(object value, int depth) => Value.OfReal(Widen(value));

    private static double Widen(object value) => value switch
    {
        float single => single,
        Half half => (double)half,
        BFloat16 brain => (float)brain,
        _ => (double)value,
    };
}

internal sealed class EnumConverter(Type type) : Converter(type)
{
    private readonly Converter _integer = Of(Enum.GetUnderlyingType(type));

    protected override object ReadSome(in Value value, Scope? scope) =>
        Enum.ToObject(Type, _integer.Read(value, scope)!);

    protected override Value WriteSome(object value, int depth) => _integer.Write(
        Convert.ChangeType(value, Enum.GetUnderlyingType(Type), CultureInfo.InvariantCulture), depth);
}

internal sealed class NullableConverter(Type type, Converter item) : Converter(type)
{
    protected override object ReadSome(in Value value, Scope? scope) => item.Read(value, scope)!;

    protected override Value WriteSome(object value, int depth) => item.Write(value, depth);
}

internal sealed class StringConverter() : Converter(typeof(string))
{
    protected override object ReadSome(in Value value, Scope? scope) =>
        value.Tag is Tag.String or Tag.StringView ? Text.Decode(value.Data) : throw Mismatch(value);

    protected override Value WriteSome(object value, int depth) => Text.Create((string)value);
}

internal sealed unsafe class BytesConverter() : Converter(typeof(byte[]))
{
    protected override object ReadSome(in Value value, Scope? scope) =>
        value.Tag is Tag.Bytes or Tag.BytesView ? value.Data.ToArray() : throw Mismatch(value);

    protected override Value WriteSome(object value, int depth)
    {
        byte[] bytes = (byte[])value;
        fixed (byte* data = bytes)
        {
            Value result;
            return Errors.Check(Imports.ferrule_bytes_create(data, (nuint)bytes.Length, &result), &result);
        }
    }
}
