package dev.ferrule.ndarray;

import java.io.Serial;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;

/** The extents of an array's axes. A shape never changes. */
public final class Shape implements Serializable {
  @Serial private static final long serialVersionUID = 1L;

  /** The most axes of an array. */
  public static final int MAX_RANK = 64;

  /** One for each axis. */
  private final long[] extents;

  private final transient long size;

  private Shape(long[] extents, long size) {
    this.extents = extents;
    this.size = size;
  }

  /**
   * {@return the shape with these extents; with none, that of a scalar}
   *
   * @param extents one for each axis
   * @throws IllegalArgumentException if an extent is negative, their product overflows, or there
   *     are more than {@link #MAX_RANK}
   */
  public static Shape of(long... extents) {
    if (extents.length > MAX_RANK) {
      throw new IllegalArgumentException(
          "an array has at most " + MAX_RANK + " axes, not " + extents.length);
    }
    long[] own = extents.clone();
    long product = 1; // Leaves out zeros, so that the strides of an empty array fit too.
    boolean empty = false;
    for (long extent : own) {
      if (extent < 0) {
        throw new IllegalArgumentException("negative extent in shape " + Arrays.toString(own));
      }
      if (extent > Long.MAX_VALUE / product) {
        throw new IllegalArgumentException("the size of " + Arrays.toString(own) + " overflows");
      }
      empty |= extent == 0;
      product *= Math.max(extent, 1);
    }
    return new Shape(own, empty ? 0 : product);
  }

  /** {@return the number of axes} */
  public int rank() {
    return extents.length;
  }

  /** {@return the number of elements} */
  public long size() {
    return size;
  }

  /**
   * {@return the extent of an axis} A negative axis counts from the last.
   *
   * @param axis its position
   */
  public long extent(int axis) {
    if (axis < -rank() || axis >= rank()) {
      throw new IndexOutOfBoundsException("shape " + this + " has no axis " + axis);
    }
    return extents[axis < 0 ? axis + rank() : axis];
  }

  /**
   * {@return the shape of the first {@code count} axes}
   *
   * @param count at most the rank
   */
  public Shape leading(int count) {
    if (count < 0 || count > rank()) {
      throw new IndexOutOfBoundsException("shape " + this + " does not have " + count + " axes");
    }
    return of(Arrays.copyOf(extents, count));
  }

  /** {@return a copy of the extents} */
  public long[] toArray() {
    return extents.clone();
  }

  /** {@return the coordinates of every element in row-major order, each in an array of its own} */
  public Iterable<long[]> coordinates() {
    return () ->
        new Iterator<>() {
          private final long[] next = new long[extents.length];
          private long remaining = size;

          @Override
          public boolean hasNext() {
            return remaining > 0;
          }

          @Override
          public long[] next() {
            if (remaining == 0) {
              throw new NoSuchElementException();
            }
            remaining--;
            long[] current = next.clone();
            for (int axis = next.length - 1; axis >= 0 && ++next[axis] == extents[axis]; axis--) {
              next[axis] = 0;
            }
            return current;
          }
        };
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Shape shape && Arrays.equals(extents, shape.extents);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(extents);
  }

  /** Returns the extents, as in {@code [2, 3]}. */
  @Override
  public String toString() {
    return Arrays.toString(extents);
  }

  /** {@return a shape that has been checked} */
  @Serial
  private Object readResolve() {
    return of(extents);
  }
}
