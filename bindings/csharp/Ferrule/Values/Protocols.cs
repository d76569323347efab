using System.Collections.Concurrent;
using System.Text.Json;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The members of a class that stand for those of <see cref="object"/>, with or without a wrapper.</summary>
/// <remarks>A member that has a protocol's name but another shape is an ordinary one.</remarks>
internal sealed class Protocols
{
    private static readonly ConcurrentDictionary<uint, Protocols> Known = new();

    private readonly IReadOnlyList<DeclaredType> _lineage;

    private Protocols(uint type)
    {
        _lineage = type == 0 ? [] : DeclaredType.Of(type).Lineage;
        Text = (Find("__str__", 1, "string") ?? Find("__repr__", 1, "string"))?.Function;
        Hash = Find("__hash__", 1, "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")?.Function;
        Equal = Find("__eq__", 2, "bool");
    }

    /// <summary>The function, and the key of the class that it compares with.</summary>
    public (PackedFunc Function, string Key)? Equal { get; }

    public PackedFunc? Hash { get; }

    public PackedFunc? Text { get; }

    public static Protocols Of(uint type) => Known.GetOrAdd(type, static type => new Protocols(type));

    /// <summary>The nearest overload with one of these results, whose last parameter fits the class.</summary>
    private (PackedFunc Function, string Key)? Find(string name, int count, params string[] results)
    {
        foreach (DeclaredType type in _lineage)
        {
            using PackedFunc? overloads = type.Member(name);
            using var signature = JsonDocument.Parse(
                overloads?.Signature ?? "[]", new JsonDocumentOptions { MaxDepth = 4 * Imports.MaxNesting });
            foreach (JsonElement overload in signature.RootElement.EnumerateArray())
            {
                JsonElement parameters = overload.GetProperty("params");
                if (overload.GetProperty("role").ValueEquals("method")
                    && parameters.GetArrayLength() == count
                    && results.Contains(overload.GetProperty("result").ToString())
                    && parameters[count - 1].GetProperty("type") is { ValueKind: JsonValueKind.Object } last
                    && last.TryGetProperty("key", out JsonElement key)
                    && _lineage[0].IsA(key.ToString()))
                {
                    return (type.Member(name, overload.GetProperty("prototype").GetString())!, key.ToString());
                }
            }
        }

        return null;
    }
}
