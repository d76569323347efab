using System.Collections.Concurrent;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>What a module says of one of its types. Such a module is never freed.</summary>
internal sealed class DeclaredType
{
    private static readonly ConcurrentDictionary<uint, DeclaredType> Known = new();

    private DeclaredType(uint id)
    {
        (var entry, Module module) = Builtins.Call<(Dictionary<string, object?>, Module)>("ferrule.type", id);
        module.Dispose();
        Id = id;
        Key = (string)entry["key"]!;
        Name = (string)entry["name"]!;
        FieldNames = [.. Entries(entry, "fields").Select(field => (string)field["name"]!)];
        ValueNames = Entries(entry, "values")
            .DistinctBy(value => value["value"])
            .ToDictionary(value => (long)value["value"]!, value => (string)value["name"]!);
    }

    public uint Id { get; }

    public string Key { get; }

    public string Name { get; }

    public string[] FieldNames { get; }

    public Dictionary<long, string> ValueNames { get; }

    public static DeclaredType Of(uint id) => Known.GetOrAdd(id, static id => new DeclaredType(id));

    /// <summary>The class of an instance or array, or null if it has none.</summary>
    public static DeclaredType? Of(NativeObject instance)
    {
        using Hazard hazard = instance.Protect();
        uint id = instance.IsView ? 0 : Imports.ferrule_object_type(hazard.Pointer);
        return id == 0 ? null : Of(id);
    }

    private static IEnumerable<Dictionary<object, object?>> Entries(Dictionary<string, object?> entry, string key) =>
        (entry.GetValueOrDefault(key) as object?[] ?? []).Cast<Dictionary<object, object?>>();
}
