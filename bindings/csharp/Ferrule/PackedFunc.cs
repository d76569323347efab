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

    /// <summary>
    /// Calls the function. The last arguments may be <see cref="Named"/>, and the very last a
    /// <see cref="CancellationToken"/>.
    /// </summary>
    /// <returns>
    /// Null, a bool, long, ulong, double, Complex, TimeSpan, string or byte[]; an object[] for a list or
    /// tuple; a HashSet for a set; a Dictionary for a map or options; an <see cref="EnumValue"/>, a
    /// <see cref="Record"/> or a <see cref="NativeObject"/>. A variant is its alternative's value.
    /// </returns>
    public object? Call(params object?[]? args) => Call<object?>(args);

    /// <summary>Calls the function and converts its result, to any type that an argument may have.</summary>
    /// <exception cref="InvalidCastException">The result is not a T.</exception>
    public T Call<T>(params object?[]? args) => InvokeAny(args, Codec<T>.Take);

    /// <summary>As <see cref="Call(object[])"/>, on a worker of <see cref="Runtime.Scheduler"/>.</summary>
    /// <remarks>The arguments stay alive until the call ends, even if they are disposed.</remarks>
    public Task<object?> CallAsync(params object?[]? args) => CallAsync<object?>(args);

    /// <summary>As <see cref="Call{T}(object[])"/>, on a worker of <see cref="Runtime.Scheduler"/>.</summary>
    public Task<T> CallAsync<T>(params object?[]? args)
    {
        (Argument[] values, int names, CancellationToken token) = Parse(args);
        return InvokeAsync<T>(values, names, token);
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

    /// <summary>Take converts the owned result. It runs under the token, which a stream keeps.</summary>
    internal T InvokeAny<T>(object?[]? args, Func<Value, T> take)
    {
        (Argument[] values, int names, CancellationToken token) = Parse(args);
        using Stop? stop = Stop.Begin(token);
        return take(Invoke(values, names));
    }

    internal Value Invoke(ReadOnlySpan<Argument> args, int nameCount = 0)
    {
        using Hazard hazard = Protect();
        return Calls.Call(hazard.Pointer, Info.ViewArguments, args, nameCount);
    }

    internal Task<T> InvokeAsync<T>(ReadOnlySpan<Argument> args, int nameCount, CancellationToken token)
    {
        using Value function = ToOwned();
        return AsyncCall<T>.Start(function, args, nameCount, Codec<T>.Take, token);
    }

    /// <summary>A dynamic call's arguments, followed by the names of those that have them.</summary>
    private static (Argument[] Values, int Names, CancellationToken Token) Parse(object?[]? args)
    {
        args = Spread(args);
        CancellationToken token = default;
        if (args is [.., CancellationToken last])
        {
            (args, token) = (args[..^1], last);
        }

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

        return (values, names, token);
    }
}
