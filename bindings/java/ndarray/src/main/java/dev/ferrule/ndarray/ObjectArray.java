package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.DenseObjectArray;
import dev.ferrule.ndarray.internal.Geometry;
import dev.ferrule.ndarray.internal.Nesting;
import dev.ferrule.ndarray.internal.Window;

/**
 * An n-dimensional array of objects, such as strings or the values of a {@link DataLayout}.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 *
 * @param <T> the type of an element
 */
public interface ObjectArray<T> extends TypedArray<T, ObjectArray<T>> {
  /**
   * {@return an array of nulls on the heap}
   *
   * @param <T> the type of an element
   * @param extents one for each axis
   */
  static <T> ObjectArray<T> ofShape(long... extents) {
    return ofShape(Shape.of(extents));
  }

  /**
   * {@return an array of nulls on the heap}
   *
   * @param <T> the type of an element
   * @param shape the extents
   */
  static <T> ObjectArray<T> ofShape(Shape shape) {
    return wrap(DataBuffer.allocate(shape.size()), shape);
  }

  /**
   * {@return an array of rank 0}
   *
   * @param <T> the type of an element
   * @param value the element
   */
  static <T> ObjectArray<T> scalarOf(T value) {
    ObjectArray<T> scalar = ofShape();
    scalar.setObject(value);
    return scalar;
  }

  /**
   * {@return an array of rank 1 with a copy of these values}
   *
   * @param <T> the type of an element
   * @param values the elements
   */
  @SafeVarargs
  static <T> ObjectArray<T> vectorOf(T... values) {
    ObjectArray<T> vector = ofShape(values.length);
    for (int i = 0; i < values.length; i++) {
      vector.setObject(values[i], i);
    }
    return vector;
  }

  /**
   * {@return a copy of nested Java arrays of {@code type}, such as a {@code String[][]}}
   *
   * @param <T> the type of an element
   * @param type the class of an element
   * @param nested the outermost Java array
   * @throws IllegalArgumentException if they are ragged, or hold another type
   */
  static <T> ObjectArray<T> copyOf(Class<T> type, Object[] nested) {
    return Nesting.from(nested, type, shape -> ObjectArray.<T>ofShape(shape));
  }

  /**
   * {@return an array that shares the elements of a buffer of the same size, in row-major order}
   *
   * @param <T> the type of an element
   * @param buffer the memory
   * @param shape the extents
   */
  static <T> ObjectArray<T> wrap(DataBuffer<T> buffer, Shape shape) {
    Window<T> window = Window.of(buffer);
    Geometry geometry = window.shaped(shape);
    return new DenseObjectArray<>(window.store(), geometry, window.isReadOnly());
  }
}
