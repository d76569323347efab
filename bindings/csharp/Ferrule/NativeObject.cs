using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule;

/// <summary>A module, function, instance or array that lives in native memory.</summary>
/// <remarks>
/// Every member is safe to use from any thread, also while another disposes the object. An object
/// that is never disposed is released after it is collected.
/// </remarks>
public abstract class NativeObject : IDisposable
{
    /// <summary>The native object, for use under a hazard. A view has none of its own.</summary>
    internal readonly Value Borrowed;

    private protected NativeObject(Reference reference, Tag tag)
    {
        if (reference.Tag != tag)
        {
            throw new InvalidCastException($"Expected a native {tag}, but got {reference.Tag}.");
        }

        Handle = reference.Handle;
        Borrowed = new Value(tag, Handle.Pointer);
    }

    /// <summary>Makes a view, which shares its parent's handle.</summary>
    private protected NativeObject(NativeObject parent)
    {
        Handle = parent.Handle;
        Borrowed = new Value(Tag.Pending, 0);
    }

    /// <summary>Whether this object, or the one that it is a view of, has been disposed.</summary>
    public bool IsClosed => !IsOpen;

    internal Handle Handle { get; }

    internal bool IsView => Borrowed.Tag == Tag.Pending;

    private protected virtual bool IsOpen => Handle.IsOpen;

    /// <summary>
    /// Ends this object and the views taken from it, without waiting. The native object is freed
    /// when the last call, lease or other owner that uses it ends. Disposing again does nothing.
    /// </summary>
    public void Dispose()
    {
        Close();
        GC.SuppressFinalize(this);
    }

    internal Hazard Protect() => new(this);

    /// <summary>A new native reference to this object.</summary>
    internal virtual Value ToOwned()
    {
        using Hazard hazard = Protect();
        return Borrowed.Retain();
    }

    internal ObjectDisposedException ClosedError() =>
        new(this is NDArray ? nameof(NDArray) : GetType().Name, "The object has been closed.");

    private protected virtual void Close() => Handle.Dispose();
}
