package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Shape;
import java.util.Arrays;

/**
 * Where the elements of an array lie in its store. Every view is arithmetic on one of these, and
 * addresses only elements that its source addressed. A geometry never changes.
 */
public final class Geometry {
  private final Shape shape;
  final long[] extents;
  final long[] strides;

  /** Null, or for each axis null or a table of offsets that stands in for its stride. */
  private final long[][] picks;

  final long origin;

  Geometry(Shape shape, long[] strides, long[][] picks, long origin) {
    this.shape = shape;
    this.extents = shape.toArray();
    this.strides = strides;
    this.picks = picks;
    this.origin = origin;
  }

  /** Returns the row-major geometry that starts at {@code origin}. */
  public static Geometry contiguous(Shape shape, long origin) {
    long[] strides = new long[shape.rank()];
    long stride = 1;
    for (int axis = strides.length - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= Math.max(shape.extent(axis), 1);
    }
    return new Geometry(shape, strides, null, origin);
  }

  /** Returns the geometry with these strides, which it keeps, whose lowest offset is 0. */
  public static Geometry strided(Shape shape, long[] strides) {
    long origin = 0;
    for (int axis = 0; axis < strides.length && shape.size() > 0; axis++) {
      origin -= Math.min(strides[axis], 0) * (shape.extent(axis) - 1);
    }
    return new Geometry(shape, strides, null, origin);
  }

  /** Returns the shape. */
  public Shape shape() {
    return shape;
  }

  /** Returns the offset of the first element, if {@link #isStrided}. */
  public long origin() {
    return origin;
  }

  /** Returns the extents. They are not copied, and must not be changed. */
  public long[] extents() {
    return extents;
  }

  /** Returns the strides, if {@link #isStrided}. They are not copied, and must not be changed. */
  public long[] strides() {
    return strides;
  }

  /** Tells whether strides describe every axis, which they do until positions are picked. */
  public boolean isStrided() {
    return picks == null;
  }

  /** Tells whether the elements lie side by side, in row-major order. */
  public boolean isContiguous() {
    long expected = 1;
    for (int axis = extents.length - 1; axis >= 0 && shape.size() > 0; axis--) {
      if (extents[axis] > 1 && strides[axis] != expected) {
        return false;
      }
      expected *= extents[axis];
    }
    return isStrided();
  }

  /** Returns the lowest offset of any element. There must be one. */
  long lowest() {
    return extreme(-1);
  }

  /** Returns the offset after the highest of any element, or 0 if there is none. */
  public long end() {
    return shape.size() == 0 ? 0 : extreme(1) + 1;
  }

  private long extreme(int sign) {
    long offset = origin;
    for (int axis = 0; axis < extents.length; axis++) {
      long[] table = picks(axis);
      offset +=
          table == null
              ? sign * Math.max(sign * strides[axis] * (extents[axis] - 1), 0)
              : sign * Arrays.stream(table).map(pick -> sign * pick).max().orElseThrow();
    }
    return offset;
  }

  /** Returns the offset of an element, after checking its coordinates. */
  public long offsetOf(long[] coordinates) {
    int count = coordinates.length;
    if (count != extents.length) {
      throw wrongCount(count);
    }
    // With constant subscripts, the JIT compiler does not allocate a caller's varargs array.
    long offset = origin;
    if (count > 0) {
      offset += checkedOffset(0, coordinates[0]);
    }
    if (count > 1) {
      offset += checkedOffset(1, coordinates[1]);
    }
    if (count > 2) {
      offset += checkedOffset(2, coordinates[2]);
    }
    if (count > 3) {
      offset += checkedOffset(3, coordinates[3]);
    }
    for (int axis = 4; axis < count; axis++) {
      offset += checkedOffset(axis, coordinates[axis]);
    }
    return offset;
  }

  private long checkedOffset(int axis, long position) {
    if (position < 0 || position >= extents[axis]) {
      throw outside(axis, position);
    }
    return offset(axis, position);
  }

  /** Returns what a position on one axis adds to an offset. */
  long offset(int axis, long position) {
    long[] table = picks(axis);
    return table == null ? position * strides[axis] : table[(int) position];
  }

  long[] picks(int axis) {
    return picks == null ? null : picks[axis];
  }

  IndexOutOfBoundsException outside(int axis, long position) {
    return new IndexOutOfBoundsException(
        "index " + position + " is outside axis " + axis + " of shape " + shape);
  }

  IndexOutOfBoundsException wrongCount(int count) {
    return new IndexOutOfBoundsException(
        "shape " + shape + " has " + extents.length + " axes, but got " + count + " indices");
  }

  /** Returns the sub-array at coordinates on the first axes. */
  public Geometry get(long... coordinates) {
    if (coordinates.length > extents.length) {
      throw wrongCount(coordinates.length);
    }
    if (coordinates.length == 0) {
      return this;
    }
    Slicer view = new Slicer(this, extents.length - coordinates.length);
    for (int axis = 0; axis < extents.length; axis++) {
      if (axis < coordinates.length) {
        view.move(checkedOffset(axis, coordinates[axis]));
      } else {
        view.keep(axis);
      }
    }
    return view.build();
  }

  /** Returns the part that these indices select. */
  public Geometry slice(Index... indices) {
    return Slicer.slice(this, indices.clone());
  }

  /** Returns the same elements with the axes in this order, or reversed if none are given. */
  public Geometry transpose(int... axes) {
    int rank = extents.length;
    if (axes.length != 0 && axes.length != rank) {
      throw notAnOrder(axes);
    }
    Slicer view = new Slicer(this, rank);
    boolean[] taken = new boolean[rank];
    for (int i = 0; i < rank; i++) {
      int given = axes.length == 0 ? rank - 1 - i : axes[i];
      int axis = given < 0 ? given + rank : given;
      if (axis < 0 || axis >= rank) {
        throw new IndexOutOfBoundsException("shape " + shape + " has no axis " + given);
      }
      if (taken[axis]) {
        throw notAnOrder(axes);
      }
      taken[axis] = true;
      view.keep(axis);
    }
    return view.build();
  }

  private IllegalArgumentException notAnOrder(int[] axes) {
    return new IllegalArgumentException(
        Arrays.toString(axes) + " does not name each axis of shape " + shape + " once");
  }

  /** Returns the same elements, in the same row-major order, under another shape. */
  public Geometry reshape(long... newExtents) {
    Shape target = resolve(newExtents.clone());
    if (isContiguous() || shape.size() == 0) {
      return contiguous(target, origin);
    }
    if (!isStrided()) {
      throw needsCopy(target);
    }
    // From the last axis on, the new axes divide up runs of evenly spaced elements.
    long[] newStrides = new long[target.rank()];
    int next = extents.length - 1;
    long run = 1;
    long stride = 1;
    for (int axis = newStrides.length - 1; axis >= 0; axis--) {
      long extent = target.extent(axis);
      for (; run % extent != 0; next--) {
        if (run == 1) {
          stride = strides[next];
        } else if (extents[next] > 1 && strides[next] != stride * run) {
          throw needsCopy(target);
        }
        run *= extents[next];
      }
      newStrides[axis] = stride;
      stride *= extent;
      run /= extent;
    }
    return new Geometry(target, newStrides, null, origin);
  }

  /** Fills in an extent of -1, and checks the size. */
  private Shape resolve(long[] wanted) {
    String text = Arrays.toString(wanted);
    for (int axis = 0; axis < wanted.length; axis++) {
      if (wanted[axis] == -1) {
        wanted[axis] = 1;
        long others = Shape.of(wanted).size();
        if (others == 0) {
          throw new IllegalArgumentException("the -1 in shape " + text + " could be any extent");
        }
        wanted[axis] = shape.size() / others;
      }
    }
    Shape target = Shape.of(wanted);
    if (target.size() != shape.size()) {
      throw new IllegalArgumentException("cannot reshape " + shape + " to " + text);
    }
    return target;
  }

  private IllegalArgumentException needsCopy(Shape target) {
    return new IllegalArgumentException(
        "reshaping this view from " + shape + " to " + target + " needs a copy: call copy() first");
  }
}
