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
  /** {@return the extents of the axes} */
  Shape shape();

  /** {@return the number of axes} */
  default int rank() {
    return shape().rank();
  }

  /** {@return the number of elements} */
  default long size() {
    return shape().size();
  }

  /** {@return whether writes are refused} */
  boolean isReadOnly();

  /** {@return whether the elements are stored side by side, in row-major order} */
  boolean isContiguous();

  /**
   * {@return an element}
   *
   * @param coordinates one for each axis
   */
  T getObject(long... coordinates);

  /**
   * Sets an element.
   *
   * @param value the element
   * @param coordinates one for each axis
   */
  void setObject(T value, long... coordinates);

  /**
   * {@return a view of the sub-array at coordinates on the first axes: {@code get(1)} is a row}
   *
   * @param coordinates one for each of the first axes
   */
  A get(long... coordinates);

  /**
   * Copies an array into {@code get(coordinates)}, whose shape it must have.
   *
   * @param source what to copy
   * @param coordinates one for each of the first axes
   */
  void set(A source, long... coordinates);

  /**
   * {@return a view, with one index for each of the first axes} The other axes stay whole.
   *
   * @param indices what to take from each axis
   */
  A slice(Index... indices);

  /**
   * {@return a view with another shape, in which one extent may be -1 for what the others leave}
   *
   * @param extents one for each axis
   * @throws IllegalArgumentException if the size differs, or the elements would have to move: then
   *     reshape a {@link #copy}
   */
  A reshape(long... extents);

  /**
   * {@return a view with its axes in this order, or reversed if none are given}
   *
   * @param axes for each new axis, the old one
   */
  A transpose(int... axes);

  /** {@return a view that refuses writes} */
  A readOnly();

  /** {@return a contiguous, writable copy} */
  A copy();

  /**
   * Copies every element to an array of the same shape.
   *
   * @param target where to copy them
   */
  void copyTo(A target);

  /**
   * Copies the elements, in row-major order, to a buffer of the same size.
   *
   * @param target where to copy them
   */
  void read(DataBuffer<T> target);

  /**
   * Sets the elements, in row-major order, from a buffer of the same size.
   *
   * @param source what to copy
   */
  void write(DataBuffer<T> source);

  /**
   * {@return a copy as nested Java arrays of a type such as {@code float[][].class}}
   *
   * @param <N> the type of the outermost array
   * @param type the class of the outermost array
   */
  <N> N toNested(Class<N> type);

  /**
   * {@return views of the sub-arrays under the first {@code depth} axes: for 1, of the rows}
   *
   * @param depth how many axes to walk over
   */
  default Iterable<? extends A> elements(int depth) {
    return Elements.at(shape().leading(depth), this::get);
  }

  /**
   * Gives the coordinates and a view of each sub-array under the first {@code depth} axes.
   *
   * @param depth how many axes to walk over
   * @param action what receives them
   */
  default void forEachElement(int depth, BiConsumer<long[], ? super A> action) {
    shape().leading(depth).coordinates().forEach(at -> action.accept(at, get(at)));
  }

  /** {@return the elements in row-major order} */
  default Iterable<T> scalars() {
    return Elements.at(shape(), this::getObject);
  }

  /**
   * Gives the coordinates and the value of each element, in row-major order.
   *
   * @param action what receives them
   */
  default void forEachScalar(BiConsumer<long[], ? super T> action) {
    shape().coordinates().forEach(at -> action.accept(at, getObject(at)));
  }
}
