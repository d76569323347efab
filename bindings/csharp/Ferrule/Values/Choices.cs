using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>A generated class of options, which crosses by name so that either side may have more of them.</summary>
internal sealed class OptionsCodec<T>(Func<OptionValues, T> create, Func<T, OptionValues> valuesOf, Option[] options)
    : Codec<T>
{
    private readonly Dictionary<string, Option> _options = options.ToDictionary(each => each.Name);

    protected override T ReadSome(in Value value, Scope? scope)
    {
        ReadOnlySpan<Value> items = value.Tag is Tag.Options or Tag.Map ? value.Items : throw Mismatch(value);
        OptionValues found = default;
        for (int i = 0; i < items.Length; i += 2)
        {
            if (_options.TryGetValue(Codec<string>.Read(items[i], null), out Option? option))
            {
                found = found.With(option.Name, option.Read(items[i + 1], scope));
            }
        }

        return create(found);
    }

    protected override Value WriteSome(T value, int depth)
    {
        var values = valuesOf(value).Values;
        using var items = new OwnedItems(depth, 2 * values.Count);
        foreach ((string name, object? setting) in values)
        {
            items.Add(Text.Create(name));
            items.Add(_options[name].Write(setting, depth + 1));
        }

        return items.Finish(Tag.Map);
    }
}

/// <summary>The base record of a generated variant.</summary>
internal sealed class VariantCodec<TVariant> : Codec<TVariant>
{
    // Filled while the wrapper's table is initialised, and only read after that.
    private readonly List<IAlternative> _alternatives = [];

    private interface IAlternative
    {
        uint Position { get; }

        bool Holds(TVariant variant);

        TVariant Wrap(in Value item, Scope? scope);

        Value Unwrap(TVariant variant, int depth);
    }

    protected override bool ReadsVariants => true;

    public static void Add<T, TValue>(int position, Func<TValue, T> wrap, Func<T, TValue> unwrap)
        where T : TVariant
    {
        var codec = Defined as VariantCodec<TVariant> ?? new VariantCodec<TVariant>();
        var alternative = new Alternative<T, TValue>((uint)position, wrap, unwrap);
        codec._alternatives.Add(alternative);
        Define(codec);
        Codec<T>.Define(alternative);
    }

    protected override TVariant ReadSome(in Value value, Scope? scope)
    {
        Value item = value.Tag == Tag.Variant ? value.Items[0] : throw Mismatch(value);
        foreach (IAlternative alternative in _alternatives)
        {
            if (alternative.Position == value.Extra)
            {
                return alternative.Wrap(item, scope);
            }
        }

        throw new InvalidCastException($"{typeof(TVariant)} has no alternative {value.Extra}.");
    }

    protected override Value WriteSome(TVariant value, int depth) =>
        _alternatives.Find(each => each.Holds(value))?.Unwrap(value, depth)
        ?? throw new ArgumentException($"{value!.GetType()} is no alternative of {typeof(TVariant)}.");

    /// <summary>One alternative, which is also the codec of its own record.</summary>
    private sealed class Alternative<T, TValue>(uint position, Func<TValue, T> wrap, Func<T, TValue> unwrap)
        : Codec<T>, IAlternative
        where T : TVariant
    {
        public uint Position => position;

        public bool Holds(TVariant variant) => variant is T;

        public TVariant Wrap(in Value item, Scope? scope) => ReadSome(item, scope);

        public Value Unwrap(TVariant variant, int depth) => WriteSome((T)variant!, depth);

        protected override T ReadSome(in Value value, Scope? scope) => wrap(Codec<TValue>.Read(value, scope));

        protected override Value WriteSome(T value, int depth)
        {
            using var items = new OwnedItems(depth, 1);
            items.Add(Codec<TValue>.Write(unwrap(value), depth + 1));
            return items.Finish(Tag.Variant, position);
        }
    }
}
