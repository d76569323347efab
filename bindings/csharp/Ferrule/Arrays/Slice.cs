using System.Runtime.CompilerServices;

namespace Ferrule;

/// <summary>A place along an axis: an integer, or an <see cref="Index"/> such as <c>^1</c>.</summary>
public readonly struct Position
{
    private readonly long _value;
    private readonly bool _fromEnd;

    private Position(long value, bool fromEnd)
    {
        _value = value;
        _fromEnd = fromEnd;
    }

    /// <summary>Counts from the start. As elsewhere in .NET, a negative number is out of range.</summary>
    public static implicit operator Position(long index) => new(index, false);

    /// <summary>Counts from either end.</summary>
    public static implicit operator Position(Index index) => new(index.Value, index.IsFromEnd);

    /// <summary>The position as C# writes it.</summary>
    public override string ToString() => _fromEnd ? $"^{_value}" : $"{_value}";

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal long Resolve(int axis, long extent)
    {
        long index = _fromEnd ? extent - _value : _value;
        if ((ulong)index >= (ulong)extent)
        {
            ThrowOutOfRange(this, axis, extent);
        }

        return index;
    }

    private static void ThrowOutOfRange(Position index, int axis, long extent) =>
        throw new ArgumentOutOfRangeException(
            nameof(index), $"Index {index} is outside axis {axis}, of extent {extent}.");
}

/// <summary>
/// What a view takes of one axis. A position drops the axis, and a <see cref="Range"/> keeps it.
/// The default is <see cref="All"/>.
/// </summary>
public readonly struct Slice
{
    internal enum Form
    {
        All,
        At,
        Range,
        Between,
        NewAxis,
        Ellipsis,
    }

    /// <summary>The whole axis, like <c>..</c>.</summary>
    public static Slice All => default;

    /// <summary>The whole axis, backwards.</summary>
    public static Slice Flip => Step(-1);

    /// <summary>Adds an axis of extent 1.</summary>
    public static Slice NewAxis => new() { Kind = Form.NewAxis };

    /// <summary>As many whole axes as the other slices leave.</summary>
    public static Slice Ellipsis => new() { Kind = Form.Ellipsis };

    internal Form Kind { get; private init; }

    internal Position At { get; private init; }

    private Range Range { get; init; }

    private long? Start { get; init; }

    private long? Stop { get; init; }

    private long Stride { get; init; }

    /// <summary>One position.</summary>
    public static implicit operator Slice(Position position) => new() { Kind = Form.At, At = position };

    /// <summary>One position.</summary>
    public static implicit operator Slice(long index) => (Position)index;

    /// <summary>One position.</summary>
    public static implicit operator Slice(Index index) => (Position)index;

    /// <summary>A range, which as elsewhere in .NET must lie within the axis.</summary>
    public static implicit operator Slice(Range range) => Step(range, 1);

    /// <summary>Every step-th position. A negative step starts from the last.</summary>
    public static Slice Step(long step) => Step(.., step);

    /// <summary>Every step-th position of a range. A negative step starts from its last.</summary>
    public static Slice Step(Range range, long step) =>
        new() { Kind = Form.Range, Range = range, Stride = NonZero(step) };

    /// <summary>
    /// NumPy's <c>start:stop:step</c>, with 64-bit bounds. A negative bound counts from the end,
    /// null is an open end, and bounds beyond the axis are clamped to it.
    /// </summary>
    public static Slice Between(long? start, long? stop, long step = 1) =>
        new() { Kind = Form.Between, Start = start, Stop = stop, Stride = NonZero(step) };

    /// <summary>The positions that a slice which keeps its axis takes of it.</summary>
    internal (long First, long Count, long Step) Resolve(int axis, long extent)
    {
        (long low, long high) = Kind switch
        {
            Form.All => (0, extent),
            Form.Range => Within(axis, extent),
            _ when Stride > 0 => (Clamp(Start, 0, extent) ?? 0, Clamp(Stop, 0, extent) ?? extent),
            _ => (Clamp(Stop, -1, extent) + 1 ?? 0, Clamp(Start, -1, extent) + 1 ?? extent),
        };
        long step = Kind == Form.All ? 1 : Stride;
        long count = high > low ? Math.Abs((high - low - 1) / step) + 1 : 0;
        return (step > 0 ? low : high - 1, count, step);
    }

    private static long NonZero(long step) =>
        step != 0 ? step : throw new ArgumentException("A slice's step must not be zero.", nameof(step));

    private static long? Clamp(long? bound, long lowest, long extent) =>
        bound is long value ? Math.Clamp(value < 0 ? value + extent : value, lowest, extent + lowest) : null;

    private (long Low, long High) Within(int axis, long extent)
    {
        long low = Range.Start.IsFromEnd ? extent - Range.Start.Value : Range.Start.Value;
        long high = Range.End.IsFromEnd ? extent - Range.End.Value : Range.End.Value;
        return low >= 0 && low <= high && high <= extent
            ? (low, high)
            : throw new ArgumentOutOfRangeException(
                $"Range {Range} is outside axis {axis}, of extent {extent}.", innerException: null);
    }
}
