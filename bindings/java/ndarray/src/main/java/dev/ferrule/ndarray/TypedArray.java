package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.Elements;
import java.io.Serializable;
import java.util.function.BiConsumer;

/**
 * An n-dimensional array. Each dtype has a subtype, such as {@link Float32Array}, with factories
 * and with access that boxes nothing. Only Ferrule implements them; they may gain methods.
 *
 * <p>Coordinates start at 0; one outside its axis, or the wrong number of them, throws {@link
 * IndexOutOfBoundsException}. A mismatch of shapes throws {@link IllegalArgumentException}, and a
 * write to a read-only array {@link UnsupportedOperationException}. Where the two sides of a copy
 * overlap, it is as if the source were copied first.
 *
 * <p>Arrays are equal if their dtypes, shapes and elements are, wherever they are stored. Floats
 * compare as in {@link java.util.Arrays#equals(float[], float[])}.
 *
 * <p>Serialising an array stores its own elements, which are restored as a contiguous copy.
 *
 * @param <T> the type of an element
 * @param <A> the interface of this dtype
 */
public interface TypedArray<T, A extends TypedArray<T, A>> extends Serializable {
  /** Returns the extents of the axes. */
  Shape shape();

  /** Returns the number of axes. */
  default int rank() {
    return shape().rank();
  }

  /** Returns the number of elements. */
  default long size() {
    return shape().size();
  }

  /** Tells whether writes are refused. */
  boolean isReadOnly();

  /** Tells whether the elements are stored side by side, in row-major order. */
  boolean isContiguous();

  /** Returns an element, given one coordinate for each axis. */
  T getObject(long... coordinates);

  /** Sets an element, given one coordinate for each axis. */
  void setObject(T value, long... coordinates);

  /** Returns a view of the sub-array at coordinates on the first axes: {@code get(1)} is a row. */
  A get(long... coordinates);

  /** Copies an array into {@code get(coordinates)}, whose shape it must have. */
  void set(A source, long... coordinates);

  /** Returns a view, with one index for each of the first axes. The other axes stay whole. */
  A slice(Index... indices);

  /**
   * Returns a view with another shape, in which one extent may be -1 for what the others leave.
   *
   * @throws IllegalArgumentException if the size differs, or the elements would have to move: then
   *     reshape a {@link #copy}
   */
  A reshape(long... extents);

  /** Returns a view with its axes in this order, or reversed if none are given. */
  A transpose(int... axes);

  /** Returns a view that refuses writes. */
  A readOnly();

  /** Returns a contiguous, writable copy. */
  A copy();

  /** Copies every element to an array of the same shape. */
  void copyTo(A target);

  /** Copies the elements, in row-major order, to a buffer of the same size. */
  void read(DataBuffer<T> target);

  /** Sets the elements, in row-major order, from a buffer of the same size. */
  void write(DataBuffer<T> source);

  /** Returns a copy as nested Java arrays of a type such as {@code float[][].class}. */
  <N> N toNested(Class<N> type);

  /** Returns views of the sub-arrays under the first {@code depth} axes: for 1, of the rows. */
  default Iterable<? extends A> elements(int depth) {
    return Elements.at(shape().leading(depth), this::get);
  }

  /** Gives the coordinates and a view of each sub-array under the first {@code depth} axes. */
  default void forEachElement(int depth, BiConsumer<long[], ? super A> action) {
    shape().leading(depth).coordinates().forEach(at -> action.accept(at, get(at)));
  }

  /** Returns the elements in row-major order. */
  default Iterable<T> scalars() {
    return Elements.at(shape(), this::getObject);
  }

  /** Gives the coordinates and the value of each element, in row-major order. */
  default void forEachScalar(BiConsumer<long[], ? super T> action) {
    shape().coordinates().forEach(at -> action.accept(at, getObject(at)));
  }
}
