using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The owned items of a list or map that is being made.</summary>
internal readonly unsafe struct Items : IDisposable
{
    private readonly List<Value> _values = [];

    /// <summary>Starts a container that lies inside depth others.</summary>
    public Items(int depth)
    {
        if (depth >= Imports.MaxNesting)
        {
            throw new ArgumentException(
                $"A value is nested more than {Imports.MaxNesting} deep, or contains itself.");
        }
    }

    public void Add(Value owned) => _values.Add(owned);

    /// <summary>Makes an owned list, tuple, record or map.</summary>
    public Value Finish(Tag tag, uint type = 0)
    {
        fixed (Value* items = CollectionsMarshal.AsSpan(_values))
        {
            Value result;
            int status = tag == Tag.Map
                ? Imports.ferrule_map_create(items, (nuint)_values.Count, &result)
                : Imports.ferrule_list_create(items, (nuint)_values.Count, &result);
            return new Value(tag, Errors.Check(status, &result).Bits, type);
        }
    }

    public void Dispose() => _values.ForEach(static value => value.Dispose());
}

internal sealed class ListConverter<T>(Type type) : Converter(type)
{
    protected override object ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag is not (Tag.List or Tag.Tuple))
        {
            throw Mismatch(value);
        }

        ReadOnlySpan<Value> items = value.Items;
        var result = new T[items.Length];
        for (int i = 0; i < items.Length; i++)
        {
            result[i] = Converter<T>.Read(items[i], scope);
        }

        return Type.IsInstanceOfType(result) ? result
            : Type == typeof(List<T>) ? new List<T>(result)
            : throw Mismatch(value);
    }

    protected override Value WriteSome(object value, int depth)
    {
        using var items = new Items(depth);
        foreach (T item in (IEnumerable<T>)value)
        {
            items.Add(Converter<T>.Write(item, depth + 1));
        }

        return items.Finish(Tag.List);
    }
}

internal sealed class MapConverter<TKey, TValue>(Type type) : Converter(type)
    where TKey : notnull
{
    protected override object ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag != Tag.Map || !Type.IsAssignableFrom(typeof(Dictionary<TKey, TValue>)))
        {
            throw Mismatch(value);
        }

        ReadOnlySpan<Value> items = value.Items;
        var result = new Dictionary<TKey, TValue>(items.Length / 2);
        for (int i = 0; i < items.Length; i += 2)
        {
            result.Add(Converter<TKey>.Read(items[i], scope), Converter<TValue>.Read(items[i + 1], scope));
        }

        return result;
    }

    protected override Value WriteSome(object value, int depth)
    {
        using var items = new Items(depth);
        foreach ((TKey key, TValue item) in (IEnumerable<KeyValuePair<TKey, TValue>>)value)
        {
            items.Add(Converter<TKey>.Write(key, depth + 1));
            items.Add(Converter<TValue>.Write(item, depth + 1));
        }

        return items.Finish(Tag.Map);
    }
}

/// <summary>A type with a fixed number of fields, which travels as a tuple of them.</summary>
internal abstract class FieldsConverter(Type type, Type[] fields) : Converter(type)
{
    protected abstract object Create(object?[] values);

    protected abstract object? Field(object value, int index);

    protected sealed override object ReadSome(in Value value, Scope? scope)
    {
        // A model's results are a map, in the order of the fields.
        int step = value.Tag == Tag.Map ? 2 : 1;
        if (value.Tag is not (Tag.List or Tag.Tuple or Tag.Record or Tag.Map)
            || value.Items.Length != step * fields.Length)
        {
            throw Mismatch(value);
        }

        ReadOnlySpan<Value> items = value.Items;
        object?[] values = new object?[fields.Length];
        for (int i = 0; i < fields.Length; i++)
        {
            values[i] = Of(fields[i]).Read(items[(step * (i + 1)) - 1], scope);
        }

        return Create(values);
    }

    protected sealed override Value WriteSome(object value, int depth)
    {
        using var items = new Items(depth);
        for (int i = 0; i < fields.Length; i++)
        {
            items.Add(Of(fields[i]).Write(Field(value, i), depth + 1));
        }

        return items.Finish(Tag.Tuple);
    }
}

/// <summary>A ValueTuple, whose eighth field holds the items after the seventh.</summary>
internal sealed class TupleConverter(Type type) : FieldsConverter(type, ItemTypes(type))
{
    private const int Rest = 7;

    protected override object Create(object?[] values) => Create(Type, values);

    protected override object? Field(object value, int index) => ((ITuple)value)[index];

    private static Type[] ItemTypes(Type tuple)
    {
        Type[] types = tuple.GetGenericArguments();
        return types.Length > Rest ? [.. types[..Rest], .. ItemTypes(types[Rest])] : types;
    }

    private static object Create(Type tuple, object?[] values)
    {
        if (values.Length > Rest)
        {
            values = [.. values[..Rest], Create(tuple.GetGenericArguments()[Rest], values[Rest..])];
        }

        return values.Length == 0 ? default(ValueTuple) : tuple.GetConstructors()[0].Invoke(values);
    }
}

/// <summary>A generated record.</summary>
internal sealed class RecordConverter : FieldsConverter
{
    private readonly ConstructorInvoker _constructor;
    private readonly PropertyInfo[] _properties;

    public RecordConverter(Type type)
        : this(type, type.GetConstructors().Single())
    {
    }

    private RecordConverter(Type type, ConstructorInfo constructor)
        : base(type, [.. constructor.GetParameters().Select(each => each.ParameterType)])
    {
        _constructor = ConstructorInvoker.Create(constructor);
        _properties = [.. constructor.GetParameters().Select(each => type.GetProperty(each.Name!)!)];
    }

    protected override object Create(object?[] values) => _constructor.Invoke(values.AsSpan());

    protected override object? Field(object value, int index) => _properties[index].GetValue(value);
}
