using System.Collections.Concurrent;

namespace Ferrule.Native;

/// <summary>The runtime's own packed functions, which live as long as the process.</summary>
internal static class Builtins
{
    private static readonly ConcurrentDictionary<string, PackedFunc> Functions = new();

    public static T Call<T>(string name, params object?[] args) =>
        Functions.GetOrAdd(name, Runtime.LookupFunction).Call<T>(args);
}
