using System.Reflection;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>Makes a tuple or a record of its fields.</summary>
public delegate T Join<out T>(Items fields);

/// <summary>Calls a delegate, and gives its result: the default if it has none.</summary>
public delegate Argument Run<in T>(T target, Items args);

/// <summary>A record's or tuple's native fields, or a callback's arguments.</summary>
public readonly ref struct Items
{
    private readonly ReadOnlySpan<Value> _values;
    private readonly int _step;

    /// <summary>Borrows the last of each step of values.</summary>
    internal Items(ReadOnlySpan<Value> values, int step, Scope? scope)
    {
        _values = values;
        _step = step;
        Scope = scope;
    }

    internal Scope? Scope { get; }

    internal int Count => _values.Length / _step;

    internal ref readonly Value this[int index] => ref _values[(_step * (index + 1)) - 1];

    /// <summary>Converts one of them.</summary>
    public T Get<T>(int index) => Codec<T>.Read(this[index], Scope);
}

/// <summary>
/// Where a wrapper says how its composite types are converted, so that its calls need no reflection.
/// A definition holds for that .NET type in every call. Their order does not matter.
/// </summary>
public static class Codecs
{
    /// <summary>Defines <c>T?</c>. A reference type needs no such definition.</summary>
    public static void Optional<T>()
        where T : struct => Codec<T?>.Define(new OptionalCodec<T>());

    /// <summary>Defines <see cref="IReadOnlyList{T}"/>.</summary>
    public static void List<T>() => Codec<IReadOnlyList<T>>.Define(new ListCodec<IReadOnlyList<T>, T>());

    /// <summary>Defines <see cref="IReadOnlySet{T}"/>.</summary>
    public static void Set<T>() => Codec<IReadOnlySet<T>>.Define(new ListCodec<IReadOnlySet<T>, T>());

    /// <summary>Defines <see cref="Ferrule.Stream{T}"/> and <see cref="IEnumerable{T}"/>.</summary>
    public static void Stream<T>()
    {
        Codec<Stream<T>>.Define(new StreamCodec<Stream<T>, T>());
        Codec<IEnumerable<T>>.Define(new StreamCodec<IEnumerable<T>, T>());
    }

    /// <summary>Defines a class of options, by the values that it keeps and the options that it knows.</summary>
    public static void Options<T>(Func<OptionValues, T> create, Func<T, OptionValues> values, Option[] options) =>
        Codec<T>.Define(new OptionsCodec<T>(create, values, options));

    /// <summary>Defines one alternative of a variant, which has a value of TValue.</summary>
    public static void Alternative<TVariant, T, TValue>(int position, Func<TValue, T> wrap, Func<T, TValue> unwrap)
        where T : TVariant => VariantCodec<TVariant>.Add(position, wrap, unwrap);

    /// <summary>Defines <see cref="IReadOnlyDictionary{TKey, TValue}"/>.</summary>
    public static void Map<TKey, TValue>() =>
#pragma warning disable CS8714 // A null key fails as it is read, not here.
        Codec<IReadOnlyDictionary<TKey, TValue>>.Define(
            new MapCodec<IReadOnlyDictionary<TKey, TValue>, TKey, TValue>());
#pragma warning restore CS8714

    /// <summary>Defines a tuple or a record of that many fields.</summary>
    public static void Fields<T>(int count, Join<T> join, Func<T, Argument[]> split) =>
        DefineWith(join, new FieldsCodec<T>(count, join, split));

    /// <summary>Defines a delegate of that many parameters. What wrap makes calls <see cref="Call{T}"/>.</summary>
    public static void Function<T>(int count, Run<T> run, Func<PackedFunc, T> wrap)
        where T : Delegate => DefineWith(run, new DelegateCodec<T>(count, run, wrap));

    /// <summary>Calls a function that native code has given. For one without a result, T is object.</summary>
    public static T Call<T>(PackedFunc function, ReadOnlySpan<Argument> args) => Codec<T>.Take(function.Invoke(args));

    /// <summary>A type such as Func&lt;long&gt; would keep an unloadable wrapper's code, so it is left to reflection.</summary>
    private static void DefineWith<T>(Delegate code, Codec<T> codec)
    {
        if (typeof(Codec<T>).IsCollectible || !(code.Target?.GetType() ?? (MemberInfo)code.Method).IsCollectible)
        {
            Codec<T>.Define(codec);
        }
    }
}

/// <summary>Marks a generated enum, so that it crosses by name in dynamic calls too.</summary>
/// <param name="table">The class whose static constructor defines the enum.</param>
[AttributeUsage(AttributeTargets.Enum)]
public sealed class NativeEnumAttribute(Type table) : Attribute
{
    internal Type Table => table;
}
