using System.Runtime.CompilerServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>A bool or a number, already in the form that a native function reads.</summary>
public readonly struct Scalar
{
    internal readonly Value Value;

    private Scalar(Value value) => Value = value;

    /// <summary>Passes a bool or a primitive number.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Scalar Of<T>(T value)
        where T : unmanaged =>
        Value.TryFromScalar(value, out Value scalar) ? new Scalar(scalar) : Refuse(typeof(T));

    private static Scalar Refuse(Type type) => throw new ArgumentException($"{type} is not a scalar type.");
}

/// <summary>One argument of a generated call. The default is none.</summary>
public readonly struct Argument
{
    // Not a nested Value, which the JIT would copy through memory.
    internal readonly Tag Tag;
    internal readonly long Bits;

    // What a pending value is to be made of; or the NativeObject to guard, if the value is an object.
    internal readonly object? Source;

    private Argument(Tag tag, long bits, object? source = null)
    {
        Tag = tag;
        Bits = bits;
        Source = source;
    }

    internal Value Value => new(Tag, Bits);

    /// <summary>Passes an array, instance, function or module.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Handle(NativeObject? value) =>
        value is null ? default : new(value.Borrowed.Tag, value.Borrowed.Bits, value);

    /// <summary>Passes a value of any supported type, converting it as T says.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T value) =>
        Value.TryFromScalar(value, out Value scalar)
            ? new Argument(scalar.Tag, scalar.Bits)
            : Boxed(value, Converter<T>.Instance);

    /// <summary>Passes a value, or none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T? value)
        where T : struct => value.HasValue ? Of(value.GetValueOrDefault()) : default;

    internal static Argument Boxed(object? value, Converter converter) => value switch
    {
        null => default,
        NativeObject handle => Handle(handle),
        string => new(Tag.Pending, 0, value),
        _ => new(Tag.Pending, 0, new Converted(value, converter)),
    };

    internal Value ToOwned() => Source switch
    {
        NativeObject handle => handle.ToOwned(),
        string text => Text.Create(text),
        Converted converted => converted.Converter.Write(converted.Value, 0),
        _ => Value,
    };

    private sealed record Converted(object Value, Converter Converter);
}
