using System.Runtime.CompilerServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>How an <see cref="Argument"/> holds its value.</summary>
internal enum ArgumentKind
{
    Immediate,
    Object,
    Text,
    Converted,
}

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
    private readonly object? _reference;

    // With a reference, only the tag is used, to tell which kind it is.
    internal readonly Value Immediate;

    private Argument(Value immediate) => Immediate = immediate;

    private Argument(ArgumentKind kind, object? reference)
    {
        _reference = reference;
        Immediate = reference is null ? default : new Value((Tag)kind, 0);
    }

    internal ArgumentKind Kind => _reference is null ? ArgumentKind.Immediate : (ArgumentKind)Immediate.Tag;

    internal NativeObject Object => Unsafe.As<NativeObject>(_reference!);

    internal string Text => Unsafe.As<string>(_reference!);

    /// <summary>Passes an array, instance, function or module.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Handle(NativeObject? value) => new(ArgumentKind.Object, value);

    /// <summary>Passes a value of any supported type, converting it as T says.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T value) =>
        Value.TryFromScalar(value, out Value scalar) ? new Argument(scalar) : Boxed(value, Converter<T>.Instance);

    /// <summary>Passes a value, or none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T? value)
        where T : struct => value.HasValue ? Of(value.GetValueOrDefault()) : default;

    internal static Argument Boxed(object? value, Converter converter) => value switch
    {
        null => default,
        NativeObject => new(ArgumentKind.Object, value),
        string => new(ArgumentKind.Text, value),
        _ => new(ArgumentKind.Converted, new Converted(value, converter)),
    };

    internal Value ToOwned() => _reference switch
    {
        NativeObject handle => handle.ToOwned(),
        string text => Native.Text.Create(text),
        Converted converted => converted.Converter.Write(converted.Value, 0),
        _ => Immediate,
    };

    private sealed record Converted(object Value, Converter Converter);
}
