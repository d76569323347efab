package dev.ferrule.ndarray.internal;

import java.nio.Buffer;

/**
 * Memory that holds elements. Buffers and arrays are views of a store, and check offsets and
 * writability before they reach it.
 *
 * @param <T> the type of an element
 */
public abstract class Store<T> {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  /** Java cannot tell which memory a caller's NIO buffer covers, only where such memory is. */
  enum Unknown {
    HEAP,
    DIRECT,
    ANYWHERE
  }

  /** The Java array that holds the elements, a token for memory of our own, or an Unknown. */
  final Object memory;

  Store(Object memory) {
    this.memory = memory;
  }

  /** Returns an element. */
  public abstract T getObject(long offset);

  /** Sets an element. */
  public abstract void setObject(T value, long offset);

  /** Returns a new store on the heap that can hold any of this one's values. */
  Store<T> scratch(long size) {
    return ObjectStore.allocate(size);
  }

  /** Returns a store over a Java array of this one's values. */
  Store<T> over(Object array) {
    if (!(array instanceof Object[])) {
      throw new IllegalArgumentException(
          "expected an array of objects, got " + array.getClass().getSimpleName());
    }
    @SuppressWarnings("unchecked") // The JVM checks each write, and callers each read.
    T[] objects = (T[]) array;
    return ObjectStore.of(objects);
  }

  /** Copies evenly spaced elements into this store, from memory that they do not overlap. */
  void copy(Store<T> source, long from, long fromStep, long to, long toStep, long count) {
    for (long i = 0; i < count; i++) {
      setObject(source.getObject(from + i * fromStep), to + i * toStep);
    }
  }

  /** Tells whether {@link #copy}, with steps of 1, is right even if the two sides overlap. */
  boolean canMove(Store<T> source) {
    return false;
  }

  /** Tells whether a write to one store might change the other. */
  final boolean mayShareMemory(Store<?> other) {
    return mayCover(memory, other.memory) || mayCover(other.memory, memory);
  }

  private static boolean mayCover(Object one, Object other) {
    return one == other
        || one == Unknown.ANYWHERE
        || one == Unknown.HEAP && other.getClass().isArray();
  }

  static Object memoryOf(Buffer buffer) {
    if (buffer.isDirect()) {
      return Unknown.DIRECT;
    }
    return buffer.hasArray() ? buffer.array() : Unknown.HEAP;
  }

  static long checkSize(long size) {
    if (size < 0) {
      throw new IllegalArgumentException("the size of a buffer cannot be " + size);
    }
    return size;
  }

  /** Returns the length of a Java array for that many elements. */
  public static int arrayLength(long size) {
    if (checkSize(size) > MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(size + " elements are too many for a Java array");
    }
    return (int) size;
  }
}
