using System.Collections.Concurrent;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>What a module says of one of its types. Such a module is never freed.</summary>
internal sealed class DeclaredType
{
    private static readonly ConcurrentDictionary<uint, DeclaredType> Known = new();

    private readonly nint _module;

    private DeclaredType(uint id)
    {
        using Value found = Builtins.Invoke("ferrule.type", (long)id);
        Dictionary<object, object?> entry = Codec<Dictionary<object, object?>>.Read(found.Items[0], null);
        _module = found.Items[1].Object;
        Id = id;
        Key = (string)entry["key"]!;
        Name = (string)entry["name"]!;
        FieldNames = [.. Entries(entry, "fields").Select(field => (string)field["name"]!)];
        Values = new Members(
            Key,
            [.. Entries(entry, "values").Select(value => ((string)value["name"]!, (long)value["value"]!))],
            entry.GetValueOrDefault("flags") is true);
        uint parent = entry.GetValueOrDefault("base") is string key
            ? Imports.ferrule_module_type(_module, Text.Terminated(key, nameof(key)))
            : 0;
        Lineage = parent == 0 ? [this] : [this, .. Of(parent).Lineage];
    }

    public uint Id { get; }

    public string Key { get; }

    public string Name { get; }

    public string[] FieldNames { get; }

    public Members Values { get; }

    /// <summary>This type, and then its bases, nearest first.</summary>
    public IReadOnlyList<DeclaredType> Lineage { get; }

    public static DeclaredType Of(uint id) => Known.GetOrAdd(id, static id => new DeclaredType(id));

    /// <summary>The class of an instance or array, or null if it has none.</summary>
    public static DeclaredType? Of(NativeObject instance)
    {
        using Hazard hazard = instance.Protect();
        uint id = instance.IsView ? 0 : Imports.ferrule_object_type(hazard.Pointer);
        return id == 0 ? null : Of(id);
    }

    public bool IsA(string key) => Lineage.Any(each => each.Key == key);

    /// <summary>A member that this class itself declares, or null.</summary>
    public unsafe PackedFunc? Member(string name, string? prototype = null)
    {
        Value result;
        byte[]? exactly = prototype is null ? null : Text.Terminated(prototype, nameof(prototype));
        byte[] wanted = Text.Terminated($"{Name}.{name}", nameof(name));
        if (Imports.ferrule_module_function(_module, wanted, exactly, &result) == 0)
        {
            return new PackedFunc(new Reference(result, null));
        }

        result.Dispose();
        return null;
    }

    private static IEnumerable<Dictionary<object, object?>> Entries(Dictionary<object, object?> entry, string key) =>
        (entry.GetValueOrDefault(key) as object?[] ?? []).Cast<Dictionary<object, object?>>();
}
