using System.Collections.Concurrent;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>What a module says of one of its types. Such a module is never freed.</summary>
internal sealed class DeclaredType
{
    private static readonly ConcurrentDictionary<uint, DeclaredType> Known = new();

    private DeclaredType(uint id)
    {
        using Value found = Builtins.Invoke("ferrule.type", (long)id);
        Dictionary<object, object?> entry = Codec<Dictionary<object, object?>>.Read(found.Items[0], null);
        Id = id;
        Key = (string)entry["key"]!;
        Name = (string)entry["name"]!;
        FieldNames = [.. Entries(entry, "fields").Select(field => (string)field["name"]!)];
        Values = new Members(
            Key, [.. Entries(entry, "values").Select(value => ((string)value["name"]!, (long)value["value"]!))]);
    }

    public uint Id { get; }

    public string Key { get; }

    public string Name { get; }

    public string[] FieldNames { get; }

    public Members Values { get; }

    public static DeclaredType Of(uint id) => Known.GetOrAdd(id, static id => new DeclaredType(id));

    /// <summary>The class of an instance or array, or null if it has none.</summary>
    public static DeclaredType? Of(NativeObject instance)
    {
        using Hazard hazard = instance.Protect();
        uint id = instance.IsView ? 0 : Imports.ferrule_object_type(hazard.Pointer);
        return id == 0 ? null : Of(id);
    }

    private static IEnumerable<Dictionary<object, object?>> Entries(Dictionary<object, object?> entry, string key) =>
        (entry.GetValueOrDefault(key) as object?[] ?? []).Cast<Dictionary<object, object?>>();
}
