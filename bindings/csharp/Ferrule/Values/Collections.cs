using System.Runtime.CompilerServices;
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

    /// <summary>Makes an owned map, or a list object with that tag.</summary>
    public readonly Value Finish(Tag tag, uint extra = 0)
    {
        Value result;
        int status = tag == Tag.Map
            ? Imports.ferrule_map_create(_values, _count, &result)
            : Imports.ferrule_list_create(_values, _count, &result);
        return new Value(tag, Errors.Check(status, &result).Bits, extra);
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

/// <summary>A list or a set. Either crosses as a list, which every module takes for both.</summary>
internal sealed unsafe class ListCodec<TList, T> : Codec<TList>
{
    /// <summary>The dtype of a block of such items, if they can lie in one.</summary>
    private static readonly DType? Packed =
        typeof(T).IsPrimitive && DType.TryOf(typeof(T), out DType dtype) && (dtype.IsInteger || dtype.IsFloat)
            ? dtype
            : null;

    public static T[] ReadItems(in Value list, Scope? scope)
    {
        if (Block(list) is { IsEmpty: false } block)
        {
            T[] numbers = GC.AllocateUninitializedArray<T>(block.Length);
            block.CopyTo(numbers);
            return numbers;
        }

        ReadOnlySpan<Value> items = list.Items;
        var result = new T[items.Length];
        for (int i = 0; i < items.Length; i++)
        {
            result[i] = Codec<T>.Read(items[i], scope);
        }

        return result;
    }

    /// <summary>The numbers of a list that has them in a block of just this type, or else none.</summary>
    public static ReadOnlySpan<T> Block(in Value list)
    {
        if (Packed is null)
        {
            return default;
        }

        void* data = Imports.ferrule_list_block(list.Object, out DType dtype, out nuint count);
        return data != null && dtype == Packed ? new ReadOnlySpan<T>(data, checked((int)count)) : default;
    }

    protected override TList ReadSome(in Value value, Scope? scope)
    {
        T[] items = value.Tag is Tag.List or Tag.Tuple or Tag.Set ? ReadItems(value, scope) : throw Mismatch(value);
        return items is TList array ? array
            : typeof(TList).IsAssignableFrom(typeof(List<T>)) ? (TList)(object)new List<T>(items)
            : typeof(TList).IsAssignableFrom(typeof(HashSet<T>)) ? (TList)(object)new HashSet<T>(items)
            : throw Mismatch(value);
    }

    protected override Value WriteSome(TList value, int depth)
    {
        var list = (IEnumerable<T>)value!;
        if (Packed is DType dtype)
        {
            ReadOnlySpan<T> numbers =
                list is List<T> growing ? CollectionsMarshal.AsSpan(growing) : list as T[] ?? [.. list];
            fixed (byte* data = &Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(numbers)))
            {
                Value result;
                return Errors.Check(Imports.ferrule_list_pack(dtype, data, (nuint)numbers.Length, &result), &result);
            }
        }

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
        if (value.Tag is not (Tag.Map or Tag.Options)
            || !typeof(TMap).IsAssignableFrom(typeof(Dictionary<TKey, TValue>)))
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
