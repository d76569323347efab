using System.Diagnostics;
using System.Runtime.CompilerServices;
using Ferrule.Native;

namespace Ferrule;

/// <summary>
/// Which elements of a native array a wrapper covers. It never changes, and never reaches outside
/// that array, which is what makes unchecked pointer access through it safe.
/// </summary>
internal sealed unsafe class Layout
{
    private Layout(long[] shape, long[] strides, long offset)
    {
        Shape = shape;
        Strides = strides;
        Size = 1;
        IsContiguous = true;
        for (int axis = shape.Length - 1; axis >= 0; axis--)
        {
            IsContiguous &= shape[axis] == 1 || strides[axis] == Size;
            Size *= shape[axis];
        }

        IsContiguous |= Size == 0;
        Offset = Size == 0 ? 0 : offset;
    }

    public long[] Shape { get; }

    public long[] Strides { get; }

    /// <summary>The first element, in elements from the native array's first.</summary>
    public long Offset { get; }

    public long Size { get; }

    public bool IsContiguous { get; }

    public static Layout Of(Tensor* tensor, long offset = 0) => new(
        new ReadOnlySpan<long>(tensor->Shape, tensor->Rank).ToArray(),
        new ReadOnlySpan<long>(tensor->Strides, tensor->Rank).ToArray(),
        offset);

    /// <summary>The layout of a view. The slices must not change meanwhile.</summary>
    public Layout Take(ReadOnlySpan<Slice> slices)
    {
        (int named, int rank) = CountAxes(slices);
        long[] shape = new long[rank];
        long[] strides = new long[rank];
        long offset = Offset;
        int axis = 0;
        int kept = 0;
        foreach (ref readonly Slice slice in slices)
        {
            switch (slice.Kind)
            {
                case Slice.Form.NewAxis:
                    Keep(1, 1);
                    break;
                case Slice.Form.Ellipsis:
                    KeepWhole(Shape.Length - named);
                    break;
                case Slice.Form.At:
                    offset += slice.At.Resolve(axis, Shape[axis]) * Strides[axis];
                    axis++;
                    break;
                case Slice.Form.All or Slice.Form.Range or Slice.Form.Between:
                    (long first, long count, long step) = slice.Resolve(axis, Shape[axis]);
                    offset += first * Strides[axis];

                    // A step that is never taken may be large enough to overflow.
                    Keep(count, Strides[axis] * (count > 1 ? step : 1));
                    axis++;
                    break;
                default:
                    throw new UnreachableException();
            }
        }

        KeepWhole(Shape.Length - axis);
        return new Layout(shape, strides, offset);

        void Keep(long extent, long stride)
        {
            shape[kept] = extent;
            strides[kept++] = stride;
        }

        void KeepWhole(int count)
        {
            for (int end = axis + count; axis < end; axis++)
            {
                Keep(Shape[axis], Strides[axis]);
            }
        }
    }

    /// <summary>The offset of one element.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public long Locate(ReadOnlySpan<Position> index)
    {
        if (index.Length != Shape.Length)
        {
            ThrowWrongCount(index.Length);
        }

        long offset = Offset;
        for (int axis = 0; axis < index.Length; axis++)
        {
            offset += index[axis].Resolve(axis, Shape[axis]) * Strides[axis];
        }

        return offset;
    }

    /// <summary>Steps an index in row-major order, and gives the change in its offset.</summary>
    public long Advance(long[] index)
    {
        long change = 0;
        for (int axis = index.Length - 1; axis >= 0; axis--)
        {
            if (++index[axis] < Shape[axis])
            {
                return change + Strides[axis];
            }

            change -= (index[axis] - 1) * Strides[axis];
            index[axis] = 0;
        }

        return change;
    }

    /// <summary>How many of this layout's axes some slices name, and the rank of their view.</summary>
    private (int Named, int Rank) CountAxes(ReadOnlySpan<Slice> slices)
    {
        int added = 0;
        int dropped = 0;
        int ellipses = 0;
        foreach (ref readonly Slice slice in slices)
        {
            added += slice.Kind == Slice.Form.NewAxis ? 1 : 0;
            dropped += slice.Kind == Slice.Form.At ? 1 : 0;
            ellipses += slice.Kind == Slice.Form.Ellipsis ? 1 : 0;
        }

        int named = slices.Length - added - ellipses;
        int rank = Shape.Length + added - dropped;
        if (named > Shape.Length)
        {
            throw new ArgumentOutOfRangeException(
                nameof(slices), $"An array of rank {Shape.Length} got {named} indices.");
        }

        if (ellipses > 1)
        {
            throw new ArgumentException("A view takes at most one ellipsis.", nameof(slices));
        }

        return rank <= Imports.MaxRank
            ? (named, rank)
            : throw new ArgumentException($"An array has at most {Imports.MaxRank} axes.", nameof(slices));
    }

    private void ThrowWrongCount(int count) => throw new ArgumentOutOfRangeException(
        $"An element of an array of rank {Shape.Length} takes as many indices, but got {count}."
        + (count < Shape.Length ? " For a view, end the indices with '..'." : ""),
        innerException: null);
}
