using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>A context that has something to end when native code lets go of it.</summary>
internal interface IReleased
{
    void Release();
}

/// <summary>Managed objects that native objects own: callbacks, exceptions, pins and subclasses' objects.</summary>
internal static unsafe class Contexts
{
    private static readonly object Gate = new();
    private static volatile nint s_deleter;

    /// <summary>The one deleter of every context, which also marks a context as ours.</summary>
    public static nint Deleter => s_deleter != 0 ? s_deleter : Introduce();

    /// <summary>Keeps a target alive until it is deleted. An Action runs then, or at once if this fails.</summary>
    public static nint Hold(object target)
    {
        try
        {
            _ = Deleter;
            return Allocate(target, GCHandleType.Normal);
        }
        catch
        {
            (target as Action)?.Invoke();
            throw;
        }
    }

    /// <summary>An owned opaque object whose context is a target. A weak one lets the collector have it.</summary>
    public static Value Box(object target, bool weak = false)
    {
        nint deleter = Deleter;
        nint context = Allocate(target, weak ? GCHandleType.WeakTrackResurrection : GCHandleType.Normal);
        Value box;
        return Errors.Check(Imports.ferrule_instance_create(0, context, deleter, &box), &box);
    }

    public static object? Target(nint context) => GCHandle.FromIntPtr(context).Target;

    /// <summary>The target of a native object that was made here, else null.</summary>
    public static object? Find(nint handle)
    {
        nint context = Imports.ferrule_object_context(handle, Deleter);
        return context == 0 ? null : Target(context);
    }

    /// <summary>Ends all callbacks and deleters, since .NET aborts if a C++ static destructor enters it.</summary>
    public static void Retire()
    {
        if (s_deleter != 0)
        {
            Builtins.Invoke("ferrule.retire", (ulong)s_deleter);
        }
    }

    private static nint Allocate(object target, GCHandleType type)
    {
        GCHandle context = GCHandle.Alloc(target, type);
        Unloading.Hold();
        return GCHandle.ToIntPtr(context);
    }

    /// <summary>Tells the runtime of the deleter. It fails, to be tried again, if no runtime loads.</summary>
    private static nint Introduce()
    {
        lock (Gate)
        {
            if (s_deleter == 0)
            {
                // .NET crashes if it is entered from a thread_local's destructor after it has torn the thread down.
                var deleter = (nint)(delegate* unmanaged<nint, void>)&Delete;
                Builtins.Invoke("ferrule.shun_ending_threads", (ulong)deleter);
                s_deleter = deleter;
            }

            return s_deleter;
        }
    }

    [UnmanagedCallersOnly]
    private static void Delete(nint context)
    {
        GCHandle handle = GCHandle.FromIntPtr(context);
        object? target = handle.Target;
        handle.Free();
        Unloading.Release();
        try
        {
            (target as Action)?.Invoke();
            (target as IReleased)?.Release();
        }
        catch (Exception)
        {
            // A deleter has no caller to tell, and must not unwind into native code.
        }
    }
}
