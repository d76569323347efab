using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>A callback that takes any number of arguments.</summary>
public delegate object? Variadic(params object?[] args);

/// <summary>An argument that is given by name, after those that are given by position.</summary>
/// <param name="Name">The parameter's name, as the module spells it.</param>
/// <param name="Value">The argument.</param>
public readonly record struct Named(string Name, object? Value);

/// <summary>A native function, which checks each call against its signature.</summary>
public sealed class PackedFunc : NativeObject
{
    internal PackedFunc(Reference reference)
        : base(reference, Tag.Function) => Info = FunctionInfo.Of(Handle.Pointer);

    /// <summary>The function's overloads as JSON; an empty list if it has no signature.</summary>
    public string Signature => SignatureOf(this);

    internal FunctionInfo Info { get; }

    /// <summary>
    /// Makes a native function of a delegate, which native code may keep and call on any thread.
    /// </summary>
    public static PackedFunc From(Delegate callback)
    {
        ArgumentNullException.ThrowIfNull(callback);
        return new PackedFunc(new Reference(Codec<object>.Write(callback, 0), null));
    }

    /// <summary>Calls the function. The last arguments may be <see cref="Named"/>.</summary>
    /// <returns>
    /// Null, a bool, long, ulong, double, string or byte[]; an object[] for a list or tuple; a
    /// Dictionary for a map; an <see cref="EnumValue"/>, a <see cref="Record"/> or a
    /// <see cref="NativeObject"/>.
    /// </returns>
    public object? Call(params object?[]? args) => Call<object?>(args);

    /// <summary>Calls the function and converts its result, to any type that an argument may have.</summary>
    /// <exception cref="InvalidCastException">The result is not a T.</exception>
    public T Call<T>(params object?[]? args) => Codec<T>.Take(InvokeAny(args));

    /// <summary>The remaining items of a function that is an iterator, as <c>__iter__</c> gives one.</summary>
    /// <exception cref="FerruleException">The object that it iterates has changed.</exception>
    public IEnumerable<T> Enumerate<T>()
    {
        while (Codecs.Call<IReadOnlyList<T>>(this, []) is { Count: > 0 } items)
        {
            foreach (T item in items)
            {
                yield return item;
            }
        }
    }

    /// <summary>Makes an independent owner of this function.</summary>
    public PackedFunc Retain() => Codec<PackedFunc>.Take(ToOwned());

    /// <summary>Undoes C#'s reading of a lone null or string[] as the whole argument list.</summary>
    internal static object?[] Spread(object?[]? args) => args?.GetType() == typeof(object[]) ? args : [args];

    internal static unsafe string SignatureOf(NativeObject owner)
    {
        using Hazard hazard = owner.Protect();
        Value result;
        return Codec<string>.Take(Imports.ferrule_object_signature(hazard.Pointer, &result), &result);
    }

    internal Value InvokeAny(object?[]? args)
    {
        args = Spread(args);
        int names = args.Count(static arg => arg is Named);
        var values = new Argument[args.Length + names];
        for (int i = 0; i < args.Length; i++)
        {
            object? value = args[i];
            if (value is Named && i < args.Length - names)
            {
                throw new ArgumentException($"Argument {i} is named, but a later one has no name.", nameof(args));
            }

            if (value is Named named)
            {
                values[i + names] = Argument.Of(named.Name);
                value = named.Value;
            }

            values[i] = Argument.Of(value);
        }

        return Invoke(values, names);
    }

    internal Value Invoke(ReadOnlySpan<Argument> args, int nameCount = 0)
    {
        using Hazard hazard = Protect();
        return Calls.Call(hazard.Pointer, Info.ViewArguments, args, nameCount);
    }
}
