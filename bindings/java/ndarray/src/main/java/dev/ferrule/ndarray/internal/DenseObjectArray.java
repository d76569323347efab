package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.io.Serial;

/**
 * A dense array of objects.
 *
 * @param <T> the type of an element
 */
public final class DenseObjectArray<T> extends DenseArray<T, ObjectArray<T>>
    implements ObjectArray<T> {
  @Serial private static final long serialVersionUID = 1L;

  private final transient Store<T> store;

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
  Class<?> type() {
    return ObjectArray.class;
  }

  @Override
  void writeElement(ObjectOutput out, long offset) throws IOException {
    out.writeObject(store.getObject(offset));
  }

  @Override
  @SuppressWarnings("unchecked") // As for the elements of any collection.
  void readElement(ObjectInput in, long offset) throws IOException, ClassNotFoundException {
    store.setObject((T) in.readObject(), offset);
  }

  @Override
  String format(T value) {
    return value instanceof String ? "\"" + value + "\"" : String.valueOf(value);
  }
}
