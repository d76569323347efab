using System.Runtime.CompilerServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>One argument of a generated call. The default is none.</summary>
public readonly struct Argument
{
    // Three plain fields, which the JIT keeps in registers and folds where they are constants.
    internal readonly Tag Tag;
    internal readonly long Bits;

    // With Tag.Wrapper, a NativeObject or null. With Tag.Pending, a string or a Converted.
    internal readonly object? Source;

    private Argument(Tag tag, long bits, object? source = null)
    {
        Tag = tag;
        Bits = bits;
        Source = source;
    }

    /// <summary>The object to pass, if this is one.</summary>
    internal NativeObject? Wrapper
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Tag == Tag.Wrapper ? Unsafe.As<NativeObject>(Source) : null;
    }

    /// <summary>The value to pass, if there is no source.</summary>
    internal Value Immediate
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => new(Tag == Tag.Wrapper ? Tag.None : Tag, Bits);
    }

    /// <summary>Passes a bool.</summary>
    public static Argument Scalar(bool value) => new(Tag.Bool, value ? 1 : 0);

    /// <summary>Passes an integer, or an enum's number.</summary>
    public static Argument Scalar(long value) => new(Tag.Int, value);

    /// <summary>Passes an unsigned 64-bit integer.</summary>
    public static Argument Scalar(ulong value) => new(Tag.UInt, (long)value);

    /// <summary>Passes a float.</summary>
    public static Argument Scalar(double value) => new(Tag.Float, BitConverter.DoubleToInt64Bits(value));

    /// <summary>Passes an array, instance, function or module.</summary>
    public static Argument Handle(NativeObject? value) => new(Tag.Wrapper, 0, value);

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
        string => new(Tag.Pending, 0, value),
        NativeObject handle => Handle(handle),
        _ => new(Tag.Pending, 0, new Converted(value, converter)),
    };

    /// <summary>Copies field by field: one wide load of two recent stores would stall.</summary>
    internal Argument Copy() => new(Tag, Bits, Source);

    /// <summary>Makes a native object of an argument that cannot be lent.</summary>
    internal Value ToOwned() => Source switch
    {
        string text => Text.Create(text),
        Converted converted => converted.Converter.Write(converted.Value, 0),
        _ => Wrapper!.ToOwned(),
    };

    private sealed record Converted(object Value, Converter Converter);
}
