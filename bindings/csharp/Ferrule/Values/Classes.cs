using System.Collections.Concurrent;
using Ferrule.Interop;

namespace Ferrule.Values;

/// <summary>A wrapper's class, which stands for the native type with that key.</summary>
internal sealed record GeneratedClass(string Key, Type Type, Func<Reference, NativeObject> Create)
{
    /// <summary>The library that defines it, once the wrapper has said so.</summary>
    public Library? Library { get; init; }

    /// <summary>The virtual methods that it declares.</summary>
    public List<Virtual> Virtuals { get; } = [];
}

/// <summary>A wrapper's class of exceptions, made from a message and an inner exception.</summary>
internal sealed record GeneratedException(Func<string, Exception?, Exception> Create);

/// <summary>What the wrappers in this process have for each native type.</summary>
internal static class Classes<T>
    where T : class
{
    private static readonly ConcurrentDictionary<string, T[]> ByKey = new();

    // Two packages may have one key, so those that have loaded are told apart by their native types.
    private static readonly ConcurrentDictionary<uint, T> ByNativeType = new();

    public static void Register(string key, T generated) =>
        ByKey.AddOrUpdate(key, [generated], (_, earlier) => [.. earlier, generated]);

    public static void Bind(uint nativeType, T generated) => ByNativeType.TryAdd(nativeType, generated);

    /// <summary>Those for a type and then for its bases, since no wrapper need know the most derived.</summary>
    public static IEnumerable<T> For(DeclaredType type) => type.Lineage.SelectMany(static each =>
    {
        T[] namesakes = ByKey.GetValueOrDefault(each.Key, []);
        return ByNativeType.TryGetValue(each.Id, out T? bound) ? namesakes.Prepend(bound) : namesakes;
    });
}
