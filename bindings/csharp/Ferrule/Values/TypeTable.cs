using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Ferrule.Values;

/// <summary>A value for each type, which keeps no load context from unloading.</summary>
internal sealed class TypeTable<T>
    where T : class?
{
    private readonly ConditionalWeakTable<Type, T> _collectible = [];

    // Not in the weak table: a key that lasts would keep its value, and so this assembly, for good.
    private readonly ConcurrentDictionary<Type, T> _lasting = new();

    public T GetOrAdd(Type type, Func<Type, T> create) =>
        _lasting.TryGetValue(type, out T? known) ? known
        : !type.IsCollectible ? _lasting.GetOrAdd(type, create)
        : _collectible.GetValue(type, create.Invoke);

    public void Set(Type type, T value)
    {
        if (type.IsCollectible)
        {
            _collectible.AddOrUpdate(type, value);
        }
        else
        {
            _lasting[type] = value;
        }
    }
}
