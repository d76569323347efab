using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Object: a value is written by its own type, and read as its tag suggests.</summary>
internal sealed class DynamicConverter() : Converter(typeof(object))
{
    protected override object ReadSome(in Value value, Scope? scope) => value.Tag switch
    {
        Tag.Bool => value.Bits != 0,
        Tag.Int => value.Bits,
        Tag.UInt => (ulong)value.Bits,
        Tag.Float => value.Real,
        Tag.Enum => Converter<EnumValue>.Read(value, scope),
        Tag.String or Tag.StringView => Converter<string>.Read(value, scope),
        Tag.Bytes or Tag.BytesView => Converter<byte[]>.Read(value, scope),
        Tag.List or Tag.Tuple => Converter<object?[]>.Read(value, scope),
        Tag.Record => Converter<Record>.Read(value, scope),
        Tag.Map => Converter<Dictionary<object, object?>>.Read(value, scope),
        Tag.Array or Tag.Function or Tag.Module or Tag.Instance => Objects.Create(value.Retain(), scope),
        Tag.Error => Errors.ToException(value.Object),
        _ => throw Mismatch(value),
    };

    protected override Value WriteSome(object value, int depth) => value.GetType() == Type
        ? throw new ArgumentException($"{Type} cannot be passed to a native function.")
        : Of(value.GetType()).Write(value, depth);
}

/// <summary>An enum value or a record that has no generated type.</summary>
internal sealed class DeclaredConverter(Type type) : Converter(type)
{
    protected override object ReadSome(in Value value, Scope? scope) => value.Tag switch
    {
        Tag.Enum when Type == typeof(EnumValue) => new EnumValue(DeclaredType.Of(value.Extra), value.Bits),
        Tag.Record when Type == typeof(Record) => new Record(
            DeclaredType.Of(value.Extra), Converter<object?[]>.Read(new Value(Tag.List, value.Bits), scope)),
        _ => throw Mismatch(value),
    };

    protected override Value WriteSome(object value, int depth)
    {
        if (value is EnumValue constant)
        {
            return new Value(Tag.Enum, constant.Value, constant.Declared.Id);
        }

        var record = (Record)value;
        return new Value(Tag.Record, Converter<object?[]>.Write(record.Fields, depth).Bits, record.Declared.Id);
    }
}
