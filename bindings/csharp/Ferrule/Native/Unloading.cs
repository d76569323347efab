using System.Collections.Concurrent;
using System.Linq.Expressions;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Lets a collectible load context unload this assembly, once native code cannot enter it.</summary>
internal static class Unloading
{
    // A handle for each context that a native object owns, or null if the assembly stays anyway.
    private static readonly ConcurrentStack<GCHandle>? Holds = typeof(Unloading).Assembly.IsCollectible ? new() : null;

    private static EventHandler? s_atExit;

    /// <summary>Keeps the assembly until <see cref="Release"/>, since native code has the address of a deleter.</summary>
    public static void Hold() => Holds?.Push(GCHandle.Alloc(typeof(Unloading)));

    public static void Release()
    {
        if (Holds is not null && Holds.TryPop(out GCHandle hold))
        {
            hold.Free();
        }
    }

    /// <summary>Runs one handler as the process exits, if the assembly is still loaded then.</summary>
    public static void AtExit(EventHandler handler)
    {
        s_atExit = handler;
        AppDomain.CurrentDomain.ProcessExit += Holds is null ? handler : Weakly(s_atExit);
    }

    // Any method of this assembly would keep it loaded, so the delegate's code is made here.
    private static EventHandler Weakly(EventHandler handler)
    {
        var weak = new WeakReference(handler);
        Expression<Func<WeakReference, EventHandler?>> read = reference => (EventHandler?)reference.Target;
        ParameterExpression[] parameters = [Expression.Parameter(typeof(object)), Expression.Parameter(typeof(EventArgs))];
        Expression target = Expression.Coalesce(
            Expression.Invoke(read, Expression.Constant(weak)),
            Expression.Lambda<EventHandler>(Expression.Empty(), parameters));
        return Expression.Lambda<EventHandler>(Expression.Invoke(target, parameters), parameters).Compile();
    }
}
