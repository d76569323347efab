using System.Collections;
using System.Runtime.CompilerServices;

namespace Ferrule.Interop;

/// <summary>What generated records and options share.</summary>
public static class Fields
{
    /// <summary>Disposes the native objects in a record's fields, at any depth.</summary>
    public static void Dispose(object?[] fields) => Array.ForEach(fields, DisposeWithin);

    /// <summary>Compares fields by value, and so collections and arrays by what they hold.</summary>
    public static bool Equal(object?[] left, object?[] right) => Same(left, right);

    /// <summary>A code that agrees with <see cref="Equal"/>.</summary>
    public static int Hash(object?[] fields) =>
        fields.Where(static each => each is string or IFormattable).Aggregate(0, HashCode.Combine);

    private static bool Same(object? left, object? right) => (left, right) switch
    {
        _ when ReferenceEquals(left, right) => true,
        (NDArray a, NDArray b) when !a.Shape.SequenceEqual(b.Shape) => false,
        (Instance or string, _) => left.Equals(right),
        (ITuple a, ITuple b) => Same(ItemsOf(a), ItemsOf(b)),
        (IDictionary a, IDictionary b) =>
            a.Count == b.Count && a.Keys.Cast<object>().All(key => b.Contains(key) && Same(a[key], b[key])),
        (IEnumerable a, IEnumerable b) when IsSet(a) => a.Cast<object?>().ToHashSet().SetEquals(b.Cast<object?>()),
        (IEnumerable a, IEnumerable b) =>
            a.Cast<object?>().SequenceEqual(b.Cast<object?>(), EqualityComparer<object?>.Create(Same)),
        _ => Equals(left, right),
    };

    private static bool IsSet(object items) => Array.Exists(
        items.GetType().GetInterfaces(),
        static each => each.IsGenericType && each.GetGenericTypeDefinition() == typeof(IReadOnlySet<>));

    private static object?[] ItemsOf(ITuple tuple) => [.. Enumerable.Range(0, tuple.Length).Select(i => tuple[i])];

    private static void DisposeWithin(object? value)
    {
        switch (value)
        {
            case IDisposable owner:
                owner.Dispose();
                break;
            case ITuple tuple:
                Dispose(ItemsOf(tuple));
                break;
            case IDictionary map:
                DisposeWithin(map.Values);
                break;
            case IEnumerable items and not (string or byte[]):
                Dispose([.. items.Cast<object?>()]);
                break;
        }
    }
}
