using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>What belongs to the whole process.</summary>
public static unsafe class Runtime
{
    /// <summary>
    /// The native objects that are alive, and the bytes of array memory that they own. Loaded
    /// libraries' modules and functions do not count.
    /// </summary>
    public static (long Objects, long Bytes) Live() => Builtins.Call<(long, long)>("ferrule.live");

    /// <summary>Registers a delegate under a name for modules to look up, in place of any other.</summary>
    public static void RegisterFunction(string name, Delegate function)
    {
        using PackedFunc packed = PackedFunc.From(function);
        RegisterFunction(name, packed);
    }

    /// <summary>Registers a function under a name for modules to look up, in place of any other.</summary>
    public static void RegisterFunction(string name, PackedFunc function)
    {
        ArgumentNullException.ThrowIfNull(function);
        using Guard guard = function.Guard();
        Register(name, guard.Pointer);
    }

    /// <summary>Removes the function that is registered under a name, if any.</summary>
    public static void UnregisterFunction(string name) => Register(name, 0);

    /// <summary>Finds a registered function, which is the caller's to dispose.</summary>
    /// <exception cref="FerruleException">No function has that name.</exception>
    public static PackedFunc LookupFunction(string name)
    {
        Value result;
        int status = Imports.ferrule_function_lookup(Text.Terminated(name, nameof(name)), &result);
        return Converter<PackedFunc>.Take(Errors.Check(status, &result));
    }

    private static void Register(string name, nint function)
    {
        Value result;
        int status = Imports.ferrule_function_register(Text.Terminated(name, nameof(name)), function, &result);
        Errors.Check(status, &result);
    }
}
