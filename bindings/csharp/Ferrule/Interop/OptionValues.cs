using System.Collections.Immutable;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>The options that have been set, by their native names. C++ has the defaults of the rest.</summary>
public readonly struct OptionValues
{
    private readonly ImmutableDictionary<string, object?>? _values;

    private OptionValues(ImmutableDictionary<string, object?> values) => _values = values;

    internal ImmutableDictionary<string, object?> Values => _values ?? ImmutableDictionary<string, object?>.Empty;

    /// <summary>An option's value, or null if it has not been set.</summary>
    public object? this[string name] => Values.GetValueOrDefault(name);

    /// <summary>Whether an option has been set.</summary>
    public bool Has(string name) => Values.ContainsKey(name);

    /// <summary>These values and one more.</summary>
    public OptionValues With(string name, object? value) => new(Values.SetItem(name, value));

    /// <summary>As <see cref="With"/>, for an option whose null stands for C++'s default.</summary>
    public OptionValues WithOrWithout(string name, object? value) =>
        value is null ? new(Values.Remove(name)) : With(name, value);
}

/// <summary>One option: its native name, and how its value is converted.</summary>
public abstract class Option
{
    private Option(string name) => Name = name;

    internal string Name { get; }

    /// <summary>An option whose property is a T.</summary>
    public static Option Of<T>(string name) => new Typed<T>(name);

    internal abstract object? Read(in Value value, Scope? scope);

    internal abstract Value Write(object? value, int depth);

    private sealed class Typed<T>(string name) : Option(name)
    {
        internal override object? Read(in Value value, Scope? scope) => Codec<T>.Read(value, scope);

        internal override Value Write(object? value, int depth) => Codec<T>.Write((T)value!, depth);
    }
}
