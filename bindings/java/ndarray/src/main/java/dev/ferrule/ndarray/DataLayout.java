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
  /**
   * {@return the value that is stored from {@code index} on}
   *
   * @param stored the buffer that stores the values
   * @param index the position of its first stored element
   */
  T readObject(S stored, long index);

  /**
   * Stores a value from {@code index} on.
   *
   * @param stored the buffer that stores the values
   * @param value the value
   * @param index the position of its first stored element
   */
  void writeObject(S stored, T value, long index);

  /** {@return the number of stored elements that make one value} The default is 1. */
  default int width() {
    return 1;
  }

  /**
   * {@return a view of a buffer through this layout}
   *
   * @param stored the buffer that stores the values
   * @throws IllegalArgumentException if its size is no multiple of {@link #width}
   */
  default DataBuffer<T> applyTo(S stored) {
    long size = Window.valuesIn(stored, width());
    return new Window<>(ObjectStore.of(this, stored), 0, size, stored.isReadOnly());
  }
}
