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

    public Layout Take(Slice[] slices)
    {
        int named = slices.Count(slice => slice.Kind is not (Slice.Form.NewAxis or Slice.Form.Ellipsis));
        if (named > Shape.Length)
        {
            throw new ArgumentOutOfRangeException(
                nameof(slices), $"An array of rank {Shape.Length} got {named} indices.");
        }

        if (slices.Count(slice => slice.Kind == Slice.Form.Ellipsis) > 1)
        {
            throw new ArgumentException("A view takes at most one ellipsis.", nameof(slices));
        }

        List<long> shape = [];
        List<long> strides = [];
        long offset = Offset;
        int axis = 0;
        foreach (Slice slice in slices)
        {
            switch (slice.Kind)
            {
                case Slice.Form.NewAxis:
                    shape.Add(1);
                    strides.Add(1);
                    break;
                case Slice.Form.Ellipsis:
                    KeepAxes(Shape.Length - named);
                    break;
                case Slice.Form.At:
                    offset += slice.At.Resolve(axis, Shape[axis]) * Strides[axis];
                    axis++;
                    break;
                default:
                    (long first, long count, long step) = slice.Resolve(axis, Shape[axis]);
                    offset += first * Strides[axis];
                    shape.Add(count);

                    // A step that is never taken may be large enough to overflow.
                    strides.Add(Strides[axis] * (count > 1 ? step : 1));
                    axis++;
                    break;
            }
        }

        KeepAxes(Shape.Length - axis);
        return shape.Count <= Imports.MaxRank
            ? new Layout([.. shape], [.. strides], offset)
            : throw new ArgumentException($"An array has at most {Imports.MaxRank} axes.", nameof(slices));

        void KeepAxes(int count)
        {
            shape.AddRange(Shape.AsSpan(axis, count));
            strides.AddRange(Strides.AsSpan(axis, count));
            axis += count;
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

    private void ThrowWrongCount(int count) => throw new ArgumentOutOfRangeException(
        $"An element of an array of rank {Shape.Length} takes as many indices, but got {count}."
        + (count < Shape.Length ? " For a view, end the indices with '..'." : ""),
        innerException: null);
}
