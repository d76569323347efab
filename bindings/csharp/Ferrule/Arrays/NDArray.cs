using System.Collections.Immutable;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>
/// An n-dimensional array of any dtype, on any device. It is an <see cref="NDArray{T}"/> whenever
/// .NET has a type for its elements.
/// </summary>
/// <remarks>
/// A view shares its parent's memory, needs no disposing, and ends when its parent does.
/// </remarks>
public unsafe partial class NDArray : NativeObject
{
    /// <summary>What a call may take in place of this view, while it is open.</summary>
    internal volatile NativeObject? StandIn;

    // A view has no native object: it is its root's handle and a layout of its own.
    private readonly NDArray? _parent;
    private volatile bool _viewClosed;
    private volatile bool _hasViews;
    private volatile int _openAsOf;

    // Since the last stand-in. Threads may lose each other's counts.
    private int _uses;

    /// <summary>For generated classes: takes over a native array.</summary>
    protected internal NDArray(Reference reference)
        : base(reference, Tag.Array)
    {
        using Hazard hazard = Protect();
        ArrayInfo info = ArrayInfo.Of(hazard.Pointer);
        Data = info.Tensor->Data;
        DType = info.Tensor->DType;
        Device = info.Tensor->Device;
        Layout = Layout.Of(info.Tensor);
        IsReadOnly = (info.Flags & ArrayFlags.ReadOnly) != 0;
    }

    private protected NDArray(NDArray parent, Layout layout, bool readOnly)
        : base(parent)
    {
        _parent = parent;
        if (!parent._hasViews)
        {
            // Either a closer sees this, or the test below sees its close.
            parent._hasViews = true;
            Interlocked.MemoryBarrier();
        }

        _openAsOf = Handle.ClosedViews;
        if (parent.IsClosed)
        {
            throw ClosedError();
        }

        Data = parent.Data;
        DType = parent.DType;
        Device = parent.Device;
        Layout = layout;
        IsReadOnly = readOnly;
    }

    /// <summary>The type of the elements.</summary>
    public DType DType { get; }

    /// <summary>Where the elements are.</summary>
    public Device Device { get; }

    /// <summary>Whether writes are refused.</summary>
    public bool IsReadOnly { get; }

    /// <summary>The extent of each axis.</summary>
    public ImmutableArray<long> Shape => ImmutableCollectionsMarshal.AsImmutableArray(Layout.Shape);

    /// <summary>The distance between neighbours along each axis, in elements.</summary>
    public ImmutableArray<long> Strides => ImmutableCollectionsMarshal.AsImmutableArray(Layout.Strides);

    /// <summary>The number of axes.</summary>
    public int Rank => Layout.Shape.Length;

    /// <summary>The number of elements.</summary>
    public long Size => Layout.Size;

    /// <summary>Whether the elements are dense and in row-major order.</summary>
    public bool IsContiguous => Layout.IsContiguous;

    /// <summary>The key of the array's class, or null for a plain array.</summary>
    public string? TypeKey => DeclaredType.Of(this)?.Key;

    /// <summary>The root's first element, which may be reached only under a hazard.</summary>
    internal byte* Data { get; }

    internal Layout Layout { get; }

    private protected sealed override bool IsOpen => Handle.IsOpen && (_parent is null || ViewIsOpen());

    /// <summary>A view; axes that are left out are taken whole. Setting it copies, as Assign does.</summary>
    public NDArray this[params Slice[] slices]
    {
        // The caller's array is cloned, lest it change between a check and its use.
        get => View(Layout.Take(slices.AsSpan().ToArray()), IsReadOnly);
        set => this[slices].Assign(value);
    }

    /// <summary>A view with another shape, in which one extent may be -1.</summary>
    /// <exception cref="ArgumentException">The size differs, or that shape would take a copy.</exception>
    public NDArray Reshape(params long[] shape)
    {
        using Value array = ToOwned();
        Value result;
        int status = Imports.ferrule_array_reshape(array.Object, shape.Length, [.. shape], &result);
        return ViewOf(Errors.Check(status, &result));
    }

    /// <summary>A view with its axes in this order, or reversed if none are given.</summary>
    public NDArray Transpose(params int[] axes)
    {
        using Value array = ToOwned();
        Value result;
        int[]? order = axes.Length == 0 ? null : [.. axes];
        int status = Imports.ferrule_array_transpose(array.Object, axes.Length, order, &result);
        return ViewOf(Errors.Check(status, &result));
    }

    /// <summary>A view that refuses writes.</summary>
    public NDArray ReadOnly() => View(Layout, readOnly: true);

    /// <summary>A contiguous, writable copy.</summary>
    public NDArray Copy() => Copy(null);

    /// <summary>
    /// A contiguous copy with another dtype. In a cast to an integer, integers wrap, floats truncate
    /// and saturate, and NaN is 0.
    /// </summary>
    public NDArray Cast(DType dtype) => Copy(&dtype);

    /// <inheritdoc cref="Cast(DType)"/>
    public NDArray<TResult> Cast<TResult>() => (NDArray<TResult>)Cast(DType.Of<TResult>());

    /// <summary>An independent owner of the same elements, which no scope disposes.</summary>
    public NDArray Retain() => (NDArray)Objects.Retain(this);

    /// <summary>
    /// Copies in an array of the same dtype and shape. If the two overlap, it is as if the source
    /// were copied first.
    /// </summary>
    public void Assign(NDArray source)
    {
        ArgumentNullException.ThrowIfNull(source);
        using Value from = source.ToOwned();
        using Value to = ToOwned();
        Assign(to, from);
    }

    /// <summary>Writes a .npy file, which appears whole or not at all.</summary>
    public void Save(string path)
    {
        using Value array = ToOwned();
        Value result;
        Errors.Check(Imports.ferrule_array_save(array.Object, Text.Terminated(path, nameof(path)), &result), &result);
    }

    /// <summary>The dtype and shape, such as <c>float32[2, 3]</c>.</summary>
    public override string ToString() =>
        $"{DType}[{string.Join(", ", Layout.Shape)}]"
        + (Device.IsCpu ? "" : $" on {Device}")
        + (IsClosed ? " (closed)" : "");

    internal sealed override Value ToOwned()
    {
        if (!IsView)
        {
            return base.ToOwned();
        }

        using Hazard hazard = Protect();
        Value result;
        ArrayFlags flags = IsReadOnly ? ArrayFlags.ReadOnly : ArrayFlags.None;
        int status = Imports.ferrule_array_view(
            hazard.Pointer, Rank, Layout.Shape, Layout.Strides, Layout.Offset, flags, &result);
        Value owned = Errors.Check(status, &result);
        if (_uses >= StandIns.Uses)
        {
            Adopt(owned.Retain());
        }

        return owned;
    }

    /// <summary>Passes this protected view. Gives the stack space that it took, or -1 if it must be made.</summary>
    internal int Lend(bool mayView, Hazards* hazards, Span<byte> space, Value* value)
    {
        if (StandIn is { } standIn && standIn.Handle.TryProtect(hazards, hazards->Depth))
        {
            *value = standIn.Borrowed;
            return 0;
        }

        return ++_uses < StandIns.Uses && mayView ? Describe(space, value) : -1;
    }

    private protected static void Assign(in Value target, in Value source)
    {
        Value result;
        Errors.Check(Imports.ferrule_array_assign(target.Object, source.Object, &result), &result);
    }

    private protected virtual NDArray View(Layout layout, bool readOnly) => new(this, layout, readOnly);

    private protected sealed override void Close()
    {
        if (IsView)
        {
            _viewClosed = true;
            Interlocked.MemoryBarrier();
            if (_hasViews)
            {
                Handle.NoteClosedView();
            }

            Handle.CloseStandIns();
        }
        else
        {
            base.Close();
        }
    }

    private void Adopt(Value owned)
    {
        _uses = 0;
        NativeObject standIn = Handle.StandIns.Add(owned);

        // Either a closer finds the stand-in, or this sees the close.
        Interlocked.MemoryBarrier();
        if (IsOpen)
        {
            StandIn = standIn;
        }
        else
        {
            Handle.CloseStandIns();
        }
    }

    private int Describe(Span<byte> space, Value* value)
    {
        long[] shape = Layout.Shape;
        long[] strides = Layout.Strides;
        int size = sizeof(Tensor) + (2 * shape.Length * sizeof(long));
        if (size > space.Length || !Device.IsCpu || !DType.IsPlain || !ViewIsOpen())
        {
            return -1;
        }

        var tensor = (Tensor*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(space));
        long* axes = (long*)(tensor + 1);
        for (int axis = 0; axis < shape.Length; axis++)
        {
            axes[axis] = shape[axis];
            axes[shape.Length + axis] = strides[axis];
        }

        tensor->Data = Data + (Layout.Offset * DType.ByteCount);
        tensor->Device = Device;
        tensor->Rank = shape.Length;
        tensor->DType = DType;
        tensor->Shape = axes;
        tensor->Strides = axes + shape.Length;
        tensor->ByteOffset = 0;
        *value = new Value(Tag.ArrayView, (long)tensor, (uint)(IsReadOnly ? ArrayFlags.ReadOnly : ArrayFlags.None));
        return size;
    }

    /// <summary>Looks through the ancestors only if a view that has views was closed since the last look.</summary>
    private bool ViewIsOpen()
    {
        if (_viewClosed)
        {
            return false;
        }

        int now = Handle.ClosedViews;
        for (NDArray? view = this; view is not null && view._openAsOf != now; view = view._parent)
        {
            if (view._viewClosed)
            {
                return false;
            }
        }

        _openAsOf = now;
        return true;
    }

    /// <summary>Takes the layout of a native view that starts at this array's first element.</summary>
    private NDArray ViewOf(Value owned)
    {
        using (owned)
        {
            return View(Layout.Of(Imports.ferrule_array_tensor(owned.Object), Layout.Offset), IsReadOnly);
        }
    }

    private NDArray Copy(DType* dtype)
    {
        using Value array = ToOwned();
        Value result;
        return Own(Imports.ferrule_array_copy(array.Object, dtype, &result), &result);
    }
}
