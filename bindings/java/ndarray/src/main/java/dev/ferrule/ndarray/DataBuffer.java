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
  /** Returns a buffer of nulls, no longer than a Java array can be. */
  static <T> DataBuffer<T> allocate(long size) {
    return new Window<>(ObjectStore.allocate(size), 0, size, false);
  }

  /** Returns a buffer that shares the elements of an array. */
  static <T> DataBuffer<T> wrap(T[] array) {
    return new Window<>(ObjectStore.of(array), 0, array.length, false);
  }

  /** Returns the number of elements. */
  long size();

  /** Tells whether writes are refused. */
  boolean isReadOnly();

  /** Returns an element. */
  T getObject(long index);

  /** Sets an element. */
  void setObject(T value, long index);

  /** Returns a view of {@code size} elements, from {@code offset} on. */
  DataBuffer<T> slice(long offset, long size);

  /** Returns a view that refuses writes. */
  DataBuffer<T> readOnly();

  /**
   * Copies every element to a buffer of the same size. If the two overlap, it is as if this one
   * were copied first.
   */
  void copyTo(DataBuffer<T> target);
}
