using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Managed objects that native objects own: callbacks, exceptions and pins.</summary>
internal static unsafe class Contexts
{
    /// <summary>The one deleter of every context, which also marks a context as ours.</summary>
    public static readonly nint Deleter = (nint)(delegate* unmanaged<nint, void>)&Delete;

    // Entering .NET from a C++ static destructor aborts the process, so once it starts to exit the
    // runtime must neither call our callbacks nor delete our contexts.
    static Contexts() => AppDomain.CurrentDomain.ProcessExit += static (_, _) =>
        Builtins.Call<object?>("ferrule.retire", (ulong)Deleter);

    /// <summary>Keeps a target alive until it is deleted. An <see cref="Action"/> runs then.</summary>
    public static nint Hold(object target) => GCHandle.ToIntPtr(GCHandle.Alloc(target));

    public static object? Target(nint context) => GCHandle.FromIntPtr(context).Target;

    /// <summary>The target of a native object that was made here, else null.</summary>
    public static object? Find(nint handle)
    {
        nint context = Imports.ferrule_object_context(handle, Deleter);
        return context == 0 ? null : Target(context);
    }

    [UnmanagedCallersOnly]
    private static void Delete(nint context)
    {
        GCHandle handle = GCHandle.FromIntPtr(context);
        object? target = handle.Target;
        handle.Free();
        try
        {
            (target as Action)?.Invoke();
        }
        catch (Exception)
        {
            // A deleter has no caller to tell, and must not unwind into native code.
        }
    }
}
