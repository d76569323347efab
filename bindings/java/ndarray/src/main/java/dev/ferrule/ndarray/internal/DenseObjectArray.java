package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;

/**
 * A dense array of objects.
 *
 * @param <T> the type of an element
 */
public final class DenseObjectArray<T> extends DenseArray<T, ObjectArray<T>>
    implements ObjectArray<T> {
  private final Store<T> store;

  /** Makes a view of a store, which must hold every offset of the geometry. */
  public DenseObjectArray(Store<T> store, Geometry geometry, boolean readOnly) {
    super(geometry, readOnly);
    this.store = store;
  }

  @Override
  public String dtypeName() {
    return "object";
  }

  @Override
  Store<T> store() {
    return store;
  }

  @Override
  ObjectArray<T> view(Geometry geometry, boolean readOnly) {
    return new DenseObjectArray<>(store, geometry, readOnly);
  }

  @Override
  ObjectArray<T> allocate(Shape shape) {
    return ObjectArray.ofShape(shape);
  }

  @Override
  String format(T value) {
    return value instanceof String ? "\"" + value + "\"" : String.valueOf(value);
  }
}
