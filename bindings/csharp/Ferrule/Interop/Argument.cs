using System.Runtime.CompilerServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>One argument of a generated call. The default is none.</summary>
public readonly struct Argument
{
    /// <summary>From about here on, pinning numbers costs less than copying them.</summary>
    private const int LongList = 2048;

    // Three plain fields, which the JIT keeps in registers and folds where they are constants.
    internal readonly Tag Tag;
    internal readonly long Bits;

    // With Tag.Wrapper, a NativeObject or null. With Tag.Pending, a string or a Pending.
    internal readonly object? Source;

    private Argument(Tag tag, long bits, object? source = null)
    {
        Tag = tag;
        Bits = bits;
        Source = source;
    }

    /// <summary>Stands for the next of a call's <see cref="Elements"/>.</summary>
    public static Argument Span => new(Tag.ArrayView, 0);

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

    /// <summary>Passes an integer.</summary>
    public static Argument Scalar(long value) => new(Tag.Int, value);

    /// <summary>Passes an unsigned 64-bit integer.</summary>
    public static Argument Scalar(ulong value) => new(Tag.UInt, (long)value);

    /// <summary>Passes a float.</summary>
    public static Argument Scalar(double value) => new(Tag.Float, BitConverter.DoubleToInt64Bits(value));

    /// <summary>Passes a duration.</summary>
    public static Argument Scalar(TimeSpan value) =>
        new(Tag.Duration, BitConverter.DoubleToInt64Bits(value.TotalSeconds));

    /// <summary>Passes a member of an enum that the wrapper has defined.</summary>
    public static Argument Enum<T>(T value)
        where T : struct, Enum => Scalar(Codec<T>.Write(value, 0).Bits);

    /// <summary>Passes an array, instance, function or module.</summary>
    public static Argument Handle(NativeObject? value) => new(Tag.Wrapper, 0, value);

    /// <summary>Passes a sequence as a stream, even if it is an array or an instance too.</summary>
    public static Argument Stream<T>(IEnumerable<T>? items) =>
        new(items is null ? Tag.None : Tag.Pending, 0, items is null ? null : new Typed<IEnumerable<T>>(items));

    /// <summary>Passes a list that the callee copies before the call returns, which saves a copy here.</summary>
    public static Argument Numbers<T>(IReadOnlyList<T>? values)
        where T : unmanaged =>
        values is T[] { Length: >= LongList } array ? new(Tag.Pending, 0, new Pinned<T>(array)) : Of(values);

    /// <summary>Passes a value of any supported type, converting it as T says.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T value) =>
        Value.TryFromScalar(value, out Value scalar) ? new Argument(scalar.Tag, scalar.Bits) : Deferred(value);

    /// <summary>Passes a value, or none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Argument Of<T>(T? value)
        where T : struct => value.HasValue ? Of(value.GetValueOrDefault()) : default;

    internal static Argument Boxed(object? value, Untyped codec) =>
        value is null or string or NativeObject ? Deferred(value) : new(Tag.Pending, 0, new Box(value, codec));

    /// <summary>Copies field by field: one wide load of two recent stores would stall.</summary>
    internal Argument Copy() => new(Tag, Bits, Source);

    /// <summary>Makes an owned value, which lies inside depth lists and maps.</summary>
    internal Value ToOwned(int depth) => Source switch
    {
        null => Immediate,
        string text => Text.Create(text),
        Pending pending => pending.Write(depth),
        _ => Wrapper!.ToOwned(),
    };

    private static Argument Deferred<T>(T value) => value switch
    {
        null => default,
        string text => new(Tag.Pending, 0, text),
        NativeObject handle => Handle(handle),
        _ => new(Tag.Pending, 0, new Typed<T>(value)),
    };

    /// <summary>A value that is converted once the call has begun, and so can release it.</summary>
    private abstract class Pending
    {
        public abstract Value Write(int depth);
    }

    private sealed class Typed<T>(T value) : Pending
    {
        public override Value Write(int depth) => Codec<T>.Write(value, depth);
    }

    private sealed class Pinned<T>(T[] values) : Pending
    {
        public override Value Write(int depth) =>
            NDArray.Pin<T>(values, [values.Length], ArrayFlags.Borrowed | ArrayFlags.ReadOnly);
    }

    private sealed class Box(object value, Untyped codec) : Pending
    {
        public override Value Write(int depth) => codec.Write(value, depth);
    }
}
