using System.Collections.Concurrent;

namespace Ferrule.Native;

/// <summary>The runtime's own packed functions, which live as long as the process.</summary>
internal static unsafe class Builtins
{
    private static readonly ConcurrentDictionary<string, PackedFunc> Functions = new();

    public static T Call<T>(string name, params object?[] args) => Find(name).Call<T>(args);

    /// <summary>Whether a function takes a borrowed value without an error.</summary>
    public static bool Accepts(string name, Value value)
    {
        Value result;
        int status = Imports.ferrule_function_call(Find(name).Borrowed.Object, &value, 1, &result);
        result.Dispose();
        return status == 0;
    }

    private static PackedFunc Find(string name) => Functions.GetOrAdd(name, Runtime.LookupFunction);
}
