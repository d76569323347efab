using System.Collections;
using System.Runtime.CompilerServices;

namespace Ferrule.Interop;

/// <summary>What generated records share.</summary>
public static class Fields
{
    /// <summary>Disposes the native objects in a record's fields, at any depth.</summary>
    public static void Dispose(object?[] fields) => Array.ForEach(fields, DisposeWithin);

    private static void DisposeWithin(object? value)
    {
        switch (value)
        {
            case IDisposable owner:
                owner.Dispose();
                break;
            case ITuple tuple:
                Dispose([.. Enumerable.Range(0, tuple.Length).Select(i => tuple[i])]);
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
