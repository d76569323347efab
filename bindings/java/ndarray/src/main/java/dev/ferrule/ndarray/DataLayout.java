package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.ObjectStore;
import dev.ferrule.ndarray.internal.Window;

/**
 * Presents the elements of a buffer as another type. {@link DataLayouts} has the common ones. To
 * present a primitive, implement a subtype such as {@link FloatDataLayout}.
 *
 * @param <S> the buffer that stores the values
 * @param <T> the type that it is presented as
 */
public interface DataLayout<S extends DataBuffer<?>, T> {
  /** Returns the value that is stored from {@code index} on. */
  T readObject(S stored, long index);

  /** Stores a value from {@code index} on. */
  void writeObject(S stored, T value, long index);

  /** Returns the number of stored elements that make one value. The default is 1. */
  default int width() {
    return 1;
  }

  /**
   * Returns a view of a buffer through this layout.
   *
   * @throws IllegalArgumentException if its size is no multiple of {@link #width}
   */
  default DataBuffer<T> applyTo(S stored) {
    long size = Window.valuesIn(stored, width());
    return new Window<>(ObjectStore.of(this, stored), 0, size, stored.isReadOnly());
  }
}
