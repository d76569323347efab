using Ferrule.Native;

namespace Ferrule;

/// <summary>Disposes the arrays that are made while it is open. It follows <c>await</c>.</summary>
/// <remarks>
/// It leaves alone modules, models, functions and instances, a callback's arguments, and the
/// result of <see cref="NDArray.Retain"/>. Scopes nest, and tasks started inside one share it.
/// </remarks>
public sealed class Scope : IDisposable
{
    private static readonly AsyncLocal<Scope?> Innermost = new();

    private readonly Scope? _outer;
    private readonly HashSet<Handle> _handles = [];
    private bool _closed;

    /// <summary>Opens a scope inside the current one.</summary>
    public Scope()
    {
        _outer = Innermost.Value;
        Innermost.Value = this;
    }

    internal static Scope? Current => Innermost.Value;

    /// <summary>
    /// Lets an array outlive this scope, by handing it to the enclosing scope or else to the caller.
    /// Keeping a view keeps the array that it views.
    /// </summary>
    /// <returns>The same array.</returns>
    public T Keep<T>(T array)
        where T : NDArray
    {
        ArgumentNullException.ThrowIfNull(array);
        if (array.IsClosed)
        {
            throw array.ClosedError();
        }

        if (Forget(array.Handle))
        {
            _outer?.Adopt(array.Handle);
        }

        return array;
    }

    /// <summary>Disposes the arrays that were not kept. Disposing again does nothing.</summary>
    public void Dispose()
    {
        if (Innermost.Value == this)
        {
            Innermost.Value = _outer;
        }

        Handle[] handles;
        lock (_handles)
        {
            _closed = true;
            handles = [.. _handles];
            _handles.Clear();
        }

        Array.ForEach(handles, static handle => handle.Dispose());
    }

    /// <summary>Gives an array to the innermost scope that is still open, since a task may outlive one.</summary>
    internal void Adopt(Handle handle)
    {
        for (Scope? scope = this; scope is not null; scope = scope._outer)
        {
            lock (scope._handles)
            {
                if (!scope._closed)
                {
                    handle.Scope = scope;
                    scope._handles.Add(handle);
                    return;
                }
            }
        }
    }

    internal bool Forget(Handle handle)
    {
        lock (_handles)
        {
            bool held = _handles.Remove(handle);
            if (held)
            {
                handle.Scope = null;
            }

            return held;
        }
    }
}
