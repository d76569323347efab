namespace Ferrule;

/// <summary>One axis of a model's input or output: a number, a symbol, or neither.</summary>
/// <param name="Value">The extent, if it is fixed.</param>
/// <param name="Symbol">The name of an extent that varies, if it has one.</param>
public readonly record struct Extent(long? Value, string? Symbol)
{
    /// <summary>The number, the symbol or a question mark.</summary>
    public override string ToString() => Value is long value ? $"{value}" : Symbol ?? "?";
}

/// <summary>An input or an output of a model.</summary>
/// <param name="Name">The name in the model's file.</param>
/// <param name="Type">The whole type as text, such as <c>float32[N, 3]</c>.</param>
/// <param name="DType">The element type, if this is a tensor.</param>
/// <param name="Shape">The axes, if this is a tensor of a known rank.</param>
public sealed record Port(string Name, string Type, DType? DType, IReadOnlyList<Extent>? Shape)
{
    internal static Port From(Record port) => new(
        (string)port["name"]!,
        (string)port["type"]!,
        port["dtype"] is string dtype ? Ferrule.DType.Parse(dtype) : null,
        port["shape"] is object?[] axes
            ? Array.ConvertAll(axes, axis => new Extent(axis as long?, axis as string))
            : null);
}
