using System.Collections.Concurrent;
using Ferrule.Interop;
using Ferrule.Values;

namespace Ferrule.Native;

/// <summary>The runtime's own packed functions, which live as long as the process and so need no handles.</summary>
internal static unsafe class Builtins
{
    private static readonly ConcurrentDictionary<string, nint> Functions = new();

    public static T Call<T>(string name, params object?[] args) => Codec<T>.Take(Invoke(name, args));

    /// <summary>Gives the owned result.</summary>
    public static Value Invoke(string name, params object?[] args) =>
        Pass(name, Array.ConvertAll(args, Argument.Of<object?>));

    /// <summary>Gives the owned result, for arguments whose types are known.</summary>
    public static Value Pass(string name, ReadOnlySpan<Argument> args) => Calls.Call(Find(name), 0, args);

    /// <summary>Gives the owned result, for borrowed values.</summary>
    public static Value Apply(string name, ReadOnlySpan<Value> args)
    {
        fixed (Value* values = args)
        {
            Value result;
            int status = Imports.ferrule_function_call(Find(name), values, (nuint)args.Length, &result);
            return Errors.Check(status, &result);
        }
    }

    /// <summary>Whether a function takes a borrowed value without an error.</summary>
    public static bool Accepts(string name, Value value)
    {
        Value result;
        int status = Imports.ferrule_function_call(Find(name), &value, 1, &result);
        result.Dispose();
        return status == 0;
    }

    private static nint Find(string name) => Functions.GetOrAdd(name, static name =>
    {
        Value result;
        int status = Imports.ferrule_function_lookup(Text.Terminated(name, nameof(name)), &result);
        return Errors.Check(status, &result).Object;
    });
}
