using System.Numerics;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Object or Delegate: a value is written by its own type, and read as its tag suggests.</summary>
internal sealed class DynamicCodec<T> : Codec<T>
{
    // With no arm for the rest, a new tag fails to compile until it has its own.
#pragma warning disable CS8524
    protected override T ReadSome(in Value value, Scope? scope) => !Enum.IsDefined(value.Tag)
        ? throw Mismatch(value)
        : (T)(object)(value.Tag switch
        {
            Tag.Bool => value.Bits != 0,
            Tag.Int => value.Bits,
            Tag.UInt => (ulong)value.Bits,
            Tag.Float => value.Real,
            Tag.Duration => Codec<TimeSpan>.Read(value, scope),
            Tag.Complex => Codec<Complex>.Read(value, scope),
            Tag.Enum => Codec<EnumValue>.Read(value, scope),
            Tag.String or Tag.StringView => Codec<string>.Read(value, scope),
            Tag.Bytes or Tag.BytesView => Codec<byte[]>.Read(value, scope),
            Tag.List or Tag.Tuple => Codec<object?[]>.Read(value, scope),
            Tag.Record => Codec<Record>.Read(value, scope),
            Tag.Set => Codec<HashSet<object?>>.Read(value, scope),
            Tag.Stream => Codec<Stream<object?>>.Read(value, scope),
            Tag.Map or Tag.Options => Codec<Dictionary<object, object?>>.Read(value, scope),
            Tag.Array or Tag.Function or Tag.Module or Tag.Instance => Objects.Receive(value, scope),
            Tag.Error => Errors.ToException(value.Object),
            Tag.None or Tag.Variant or Tag.ArrayView or Tag.Pending or Tag.Wrapper => throw Mismatch(value),
        });
#pragma warning restore CS8524

    protected override Value WriteSome(T value, int depth) => (object?)value switch
    {
        bool flag => Codec<bool>.Write(flag, depth),
        int integer => Codec<int>.Write(integer, depth),
        long integer => Codec<long>.Write(integer, depth),
        ulong integer => Codec<ulong>.Write(integer, depth),
        double real => Value.OfReal(real),
        string text => Text.Create(text),
        NativeObject wrapper => wrapper.ToOwned(),
        var other => other!.GetType() == typeof(object)
            ? throw new ArgumentException($"{typeof(object)} cannot be passed to a native function.")
            : Untyped.For(other.GetType()).Write(other, depth),
    };
}

internal sealed class EnumValueCodec : Codec<EnumValue>
{
    protected override EnumValue ReadSome(in Value value, Scope? scope) =>
        value.Tag == Tag.Enum ? new EnumValue(DeclaredType.Of(value.Extra), value.Bits) : throw Mismatch(value);

    protected override Value WriteSome(EnumValue value, int depth) => new(Tag.Enum, value.Value, value.Declared.Id);
}

internal sealed class RecordCodec : Codec<Record>
{
    protected override Record ReadSome(in Value value, Scope? scope) => value.Tag == Tag.Record
        ? new Record(DeclaredType.Of(value.Extra), Codec<object?[]>.Read(new Value(Tag.List, value.Bits), scope))
        : throw Mismatch(value);

    protected override Value WriteSome(Record value, int depth) =>
        new(Tag.Record, Codec<object?[]>.Write(value.Fields, depth).Bits, value.Declared.Id);
}
