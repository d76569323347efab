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
/// <remarks>Each wrapper's library holds its own, so that a load context can unload it.</remarks>
internal static class Classes<T>
    where T : class
{
    private static readonly ConcurrentDictionary<string, WeakReference<T>[]> ByKey = new();

    // Two packages may have one key, so those that have loaded are told apart by their native types.
    private static readonly ConcurrentDictionary<uint, WeakReference<T>> ByNativeType = new();

    public static void Register(string key, T generated) =>
        ByKey.AddOrUpdate(key, [new(generated)], (_, earlier) => [.. earlier.Where(IsAlive), new(generated)]);

    public static void Bind(uint nativeType, T generated) =>
        ByNativeType.AddOrUpdate(nativeType, _ => new(generated), (_, first) => IsAlive(first) ? first : new(generated));

    /// <summary>Those for a type and then for its bases, since no wrapper need know the most derived.</summary>
    public static IEnumerable<T> For(DeclaredType type)
    {
        foreach (DeclaredType each in type.Lineage)
        {
            if (ByNativeType.TryGetValue(each.Id, out WeakReference<T>? bound) && bound.TryGetTarget(out T? first))
            {
                yield return first;
            }

            foreach (WeakReference<T> namesake in ByKey.GetValueOrDefault(each.Key, []))
            {
                if (namesake.TryGetTarget(out T? generated))
                {
                    yield return generated;
                }
            }
        }
    }

    private static bool IsAlive(WeakReference<T> reference) => reference.TryGetTarget(out _);
}
