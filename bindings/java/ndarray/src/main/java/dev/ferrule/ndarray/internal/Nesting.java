package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.function.Function;

/** Converts between arrays and nested Java arrays, a row at a time. */
public final class Nesting {
  private Nesting() {}

  /** Copies nested Java arrays of {@code element} into the dense array that it allocates. */
  public static <T, A extends TypedArray<T, A>> A from(
      Object[] nested, Class<?> element, Function<Shape, A> allocate) {
    long[] extents = new long[depthOf(nested.getClass(), element)];
    Object first = nested;
    for (int axis = 0; axis < extents.length && first != null; axis++) {
      extents[axis] = Array.getLength(first);
      first = extents[axis] == 0 ? null : Array.get(first, 0);
    }
    checkRectangular(nested, extents, 0);

    A array = allocate.apply(Shape.of(extents));
    DenseArray<T, A> dense = (DenseArray<T, A>) (TypedArray<T, A>) array;
    Store<T> store = dense.store();
    for (long[] at : array.shape().leading(extents.length - 1).coordinates()) {
      Geometry row = dense.geometry.get(at);
      Copier.copy(store.over(rowOf(nested, at)), Geometry.contiguous(row.shape(), 0), store, row);
    }
    return array;
  }

  static <N, T> N to(Class<N> type, Store<T> store, Geometry geometry) {
    Shape shape = geometry.shape();
    Class<?> element = type;
    for (int axis = 0; axis < shape.rank() && element != null; axis++) {
      element = element.getComponentType();
    }
    if (element == null || !type.isArray() || shape.rank() == 0) {
      throw new IllegalArgumentException(type.getSimpleName() + " cannot hold shape " + shape);
    }
    store.over(Array.newInstance(element, 0)); // Refuses another element type, even with no rows.

    int[] lengths = Arrays.stream(shape.toArray()).mapToInt(Store::arrayLength).toArray();
    N nested = type.cast(Array.newInstance(element, lengths));
    for (long[] at : shape.leading(shape.rank() - 1).coordinates()) {
      Geometry row = geometry.get(at);
      Copier.copy(store, row, store.over(rowOf(nested, at)), Geometry.contiguous(row.shape(), 0));
    }
    return nested;
  }

  private static int depthOf(Class<?> nested, Class<?> element) {
    int depth = 1;
    for (Class<?> type = nested.getComponentType(); type != null; type = type.getComponentType()) {
      if (type == element || !type.isArray() && element.isAssignableFrom(type)) {
        return depth;
      }
      depth++;
    }
    throw new IllegalArgumentException(
        "expected nested arrays of " + element.getSimpleName() + ", got " + nested.getSimpleName());
  }

  private static void checkRectangular(Object nested, long[] extents, int axis) {
    if (nested == null || Array.getLength(nested) != extents[axis]) {
      throw new IllegalArgumentException(
          "the arrays are ragged: axis "
              + axis
              + (nested == null
                  ? " has a null"
                  : " has lengths " + extents[axis] + " and " + Array.getLength(nested)));
    }
    if (axis + 1 < extents.length) {
      for (Object inner : (Object[]) nested) {
        checkRectangular(inner, extents, axis + 1);
      }
    }
  }

  private static Object rowOf(Object nested, long[] coordinates) {
    Object row = nested;
    for (long coordinate : coordinates) {
      row = ((Object[]) row)[(int) coordinate];
    }
    return row;
  }
}
