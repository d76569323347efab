package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.ObjectStore;
import dev.ferrule.ndarray.internal.Window;

/**
 * A fixed number of elements with 64-bit indices. Each primitive has a subtype, such as {@link
 * FloatDataBuffer}, whose access boxes nothing. A write to a read-only buffer throws {@link
 * UnsupportedOperationException}.
 *
 * @param <T> the type of an element
 */
public sealed interface DataBuffer<T>
    permits BooleanDataBuffer,
        ByteDataBuffer,
        ShortDataBuffer,
        IntDataBuffer,
        LongDataBuffer,
        FloatDataBuffer,
        DoubleDataBuffer,
        Window {
  /**
   * {@return a buffer of nulls, no longer than a Java array can be}
   *
   * @param <T> the type of an element
   * @param size the number of elements
   */
  static <T> DataBuffer<T> allocate(long size) {
    return new Window<>(ObjectStore.allocate(size), 0, size, false);
  }

  /**
   * {@return a buffer that shares the elements of an array}
   *
   * @param <T> the type of an element
   * @param array the memory
   */
  static <T> DataBuffer<T> wrap(T[] array) {
    return new Window<>(ObjectStore.of(array), 0, array.length, false);
  }

  /** {@return the number of elements} */
  long size();

  /** {@return whether writes are refused} */
  boolean isReadOnly();

  /**
   * {@return an element}
   *
   * @param index its position
   */
  T getObject(long index);

  /**
   * Sets an element.
   *
   * @param value the element
   * @param index its position
   */
  void setObject(T value, long index);

  /**
   * {@return a view of {@code size} elements, from {@code offset} on}
   *
   * @param offset the position of the first
   * @param size the number of elements
   */
  DataBuffer<T> slice(long offset, long size);

  /** {@return a view that refuses writes} */
  DataBuffer<T> readOnly();

  /**
   * Copies every element to a buffer of the same size. If the two overlap, it is as if this one
   * were copied first.
   *
   * @param target where to copy them
   */
  void copyTo(DataBuffer<T> target);
}
