package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.Shape;
import java.util.Objects;

/**
 * A stretch of a store: what every {@link DataBuffer} is.
 *
 * @param <T> the type of an element
 */
public non-sealed class Window<T> implements DataBuffer<T> {
  private final Store<T> store;
  final long start;
  final long size;
  final boolean readOnly;

  /** Makes a view of {@code size} elements of a store, from {@code start} on. */
  public Window(Store<T> store, long start, long size, boolean readOnly) {
    this.store = store;
    this.start = start;
    this.size = size;
    this.readOnly = readOnly;
  }

  /** Returns a buffer as the window that it is. */
  public static <T> Window<T> of(DataBuffer<T> buffer) {
    return (Window<T>) Objects.requireNonNull(buffer, "buffer");
  }

  /** Returns how many values a buffer holds if each takes {@code width} elements. */
  public static long valuesIn(DataBuffer<?> stored, int width) {
    if (width < 1 || stored.size() % width != 0) {
      throw new IllegalArgumentException(
          stored.size() + " elements are no whole number of values of width " + width);
    }
    return stored.size() / width;
  }

  /** Returns the store. */
  public Store<T> store() {
    return store;
  }

  /** Returns the geometry of all of these elements under a shape. */
  public final Geometry shaped(Shape shape) {
    if (shape.size() != size) {
      throw new IllegalArgumentException(
          "shape " + shape + " has " + shape.size() + " elements, but the buffer has " + size);
    }
    return Geometry.contiguous(shape, start);
  }

  @Override
  public final long size() {
    return size;
  }

  @Override
  public final boolean isReadOnly() {
    return readOnly;
  }

  @Override
  public final T getObject(long index) {
    return store.getObject(offsetOf(index));
  }

  @Override
  public final void setObject(T value, long index) {
    checkWritable();
    store.setObject(value, offsetOf(index));
  }

  @Override
  public DataBuffer<T> slice(long offset, long size) {
    return new Window<>(store, offsetOf(offset, size), size, readOnly);
  }

  @Override
  public DataBuffer<T> readOnly() {
    return new Window<>(store, start, size, true);
  }

  @Override
  public final void copyTo(DataBuffer<T> target) {
    Window<T> window = of(target);
    window.checkWritable();
    Shape shape = Shape.of(size);
    Copier.copy(store, shaped(shape), window.store, window.shaped(shape));
  }

  final long offsetOf(long index) {
    return start + Objects.checkIndex(index, size);
  }

  final long offsetOf(long index, long count) {
    return start + Objects.checkFromIndexSize(index, count, size);
  }

  final void checkWritable() {
    if (readOnly) {
      throw new UnsupportedOperationException("the buffer is read-only");
    }
  }

  @Override
  public String toString() {
    return (readOnly ? "read-only " : "") + "buffer of " + size + " elements";
  }
}
