using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The owned items of a list or map that is being made, in memory that leaves no garbage.</summary>
internal unsafe ref struct OwnedItems
{
    private Value* _values;
    private nuint _capacity;
    private nuint _count;

    /// <summary>Starts a container that lies inside depth others.</summary>
    public OwnedItems(int depth, long expected)
    {
        if (depth >= Imports.MaxNesting)
        {
            throw new ArgumentException(
                $"A value is nested more than {Imports.MaxNesting} deep, or contains itself.");
        }

        Reserve((nuint)expected + 1);
    }

    /// <summary>There is always room for one more, so that a failure to grow loses nothing.</summary>
    public void Add(Value owned)
    {
        _values[_count++] = owned;
        if (_count == _capacity)
        {
            Reserve(checked(2 * _capacity));
        }
    }

    /// <summary>Makes an owned list, tuple or map.</summary>
    public readonly Value Finish(Tag tag)
    {
        Value result;
        int status = tag == Tag.Map
            ? Imports.ferrule_map_create(_values, _count, &result)
            : Imports.ferrule_list_create(_values, _count, &result);
        return new Value(tag, Errors.Check(status, &result).Bits);
    }

    public readonly void Dispose()
    {
        for (nuint i = 0; i < _count; i++)
        {
            _values[i].Dispose();
        }

        NativeMemory.Free(_values);
    }

    private void Reserve(nuint capacity)
    {
        _values = (Value*)NativeMemory.Realloc(_values, checked(capacity * (nuint)sizeof(Value)));
        _capacity = capacity;
    }
}

internal sealed class ListCodec<TList, T> : Codec<TList>
{
    protected override TList ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag is not (Tag.List or Tag.Tuple))
        {
            throw Mismatch(value);
        }

        ReadOnlySpan<Value> items = value.Items;
        var result = new T[items.Length];
        for (int i = 0; i < items.Length; i++)
        {
            result[i] = Codec<T>.Read(items[i], scope);
        }

        return result is TList array ? array
            : typeof(TList) == typeof(List<T>) ? (TList)(object)new List<T>(result)
            : throw Mismatch(value);
    }

    protected override Value WriteSome(TList value, int depth)
    {
        var list = (IEnumerable<T>)value!;
        using var items = new OwnedItems(depth, list.TryGetNonEnumeratedCount(out int count) ? count : 0);
        foreach (T item in list)
        {
            items.Add(Codec<T>.Write(item, depth + 1));
        }

        return items.Finish(Tag.List);
    }
}

internal sealed class MapCodec<TMap, TKey, TValue> : Codec<TMap>
    where TKey : notnull
{
    protected override TMap ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag != Tag.Map || !typeof(TMap).IsAssignableFrom(typeof(Dictionary<TKey, TValue>)))
        {
            throw Mismatch(value);
        }

        ReadOnlySpan<Value> items = value.Items;
        var result = new Dictionary<TKey, TValue>(items.Length / 2);
        for (int i = 0; i < items.Length; i += 2)
        {
            result.Add(Codec<TKey>.Read(items[i], scope), Codec<TValue>.Read(items[i + 1], scope));
        }

        return (TMap)(object)result;
    }

    protected override Value WriteSome(TMap value, int depth)
    {
        var pairs = (IEnumerable<KeyValuePair<TKey, TValue>>)value!;
        using var items = new OwnedItems(depth, pairs.TryGetNonEnumeratedCount(out int count) ? 2L * count : 0);
        foreach ((TKey key, TValue item) in pairs)
        {
            items.Add(Codec<TKey>.Write(key, depth + 1));
            items.Add(Codec<TValue>.Write(item, depth + 1));
        }

        return items.Finish(Tag.Map);
    }
}

/// <summary>A type with a fixed number of fields, which travels as a tuple of them.</summary>
internal sealed class FieldsCodec<T>(int count, Join<T> join, Func<T, Argument[]> split) : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope)
    {
        // A model's results are a map, in the order of the fields.
        int step = value.Tag == Tag.Map ? 2 : 1;
        return value.Tag is Tag.List or Tag.Tuple or Tag.Record or Tag.Map && value.Items.Length == step * count
            ? join(new Items(value.Items, step, scope))
            : throw Mismatch(value);
    }

    protected override Value WriteSome(T value, int depth)
    {
        using var items = new OwnedItems(depth, count);
        foreach (Argument field in split(value))
        {
            items.Add(field.ToOwned(depth + 1));
        }

        return items.Finish(Tag.Tuple);
    }
}
