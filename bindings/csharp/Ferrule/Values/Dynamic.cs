using System.Collections.Concurrent;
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

/// <summary>What a module says of one of its types. Such a module is never freed.</summary>
internal sealed class DeclaredType
{
    private static readonly ConcurrentDictionary<uint, DeclaredType> Known = new();

    private readonly Module _module;

    private DeclaredType(uint id)
    {
        (var entry, _module) = Builtins.Call<(Dictionary<string, object?>, Module)>("ferrule.type", id);
        Id = id;
        Key = (string)entry["key"]!;
        Name = (string)entry["name"]!;
        FieldNames = [.. Entries(entry, "fields").Select(field => (string)field["name"]!)];
        ValueNames = Entries(entry, "values")
            .DistinctBy(value => value["value"])
            .ToDictionary(value => (long)value["value"]!, value => (string)value["name"]!);
    }

    public uint Id { get; }

    public string Key { get; }

    public string Name { get; }

    public string[] FieldNames { get; }

    public Dictionary<long, string> ValueNames { get; }

    public static DeclaredType Of(uint id) => Known.GetOrAdd(id, static id => new DeclaredType(id));

    /// <summary>The class of an instance or array, or null if it has none.</summary>
    public static DeclaredType? Of(NativeObject instance)
    {
        using Guard guard = instance.Guard();
        uint id = instance.IsView ? 0 : Imports.ferrule_object_type(guard.Pointer);
        return id == 0 ? null : Of(id);
    }

    /// <summary>Calls a method, getter or setter by name.</summary>
    public static T Call<T>(NativeObject instance, string member, object?[]? args)
    {
        DeclaredType type = Of(instance) ?? throw new InvalidOperationException(
            $"This object has no native class, and so no member '{member}'.");
        return type._module.Call<T>($"{type.Name}.{member}", [instance, .. PackedFunc.Spread(args)]);
    }

    private static IEnumerable<Dictionary<object, object?>> Entries(Dictionary<string, object?> entry, string key) =>
        (entry.GetValueOrDefault(key) as object?[] ?? []).Cast<Dictionary<object, object?>>();
}
