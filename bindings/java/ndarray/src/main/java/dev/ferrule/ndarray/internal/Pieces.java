package dev.ferrule.ndarray.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntFunction;

/** Divides memory that is too large for one Java array or NIO buffer. */
final class Pieces {
  /** A piece of our own has 2^27 elements: at most 1 GiB. */
  static final int SHIFT = 27;

  /** A request for more than 2^40 elements fails at once, without first filling memory. */
  private static final int MOST = 1 << 13;

  private Pieces() {}

  /** Makes the pieces for that many elements. {@code piece} is given the length of each. */
  static <P> P[] allocate(long size, IntFunction<P[]> array, IntFunction<P> piece) {
    long count = Math.max((Store.checkSize(size) - 1 >> SHIFT) + 1, 1);
    if (count > MOST) {
      throw new OutOfMemoryError("cannot allocate " + size + " elements");
    }
    P[] pieces = array.apply((int) count);
    for (int i = 0; i < count; i++) {
      pieces[i] = piece.apply((int) Math.min(size - ((long) i << SHIFT), 1 << SHIFT));
    }
    return pieces;
  }

  static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  /** Checks a caller's pieces, and returns the number of elements in all. */
  static long check(ByteBuffer[] pieces, int elementBytes) {
    if (pieces.length == 0) {
      throw new IllegalArgumentException("expected at least one buffer");
    }
    long total = 0;
    int first = pieces[0].remaining();
    for (int i = 0; i < pieces.length; i++) {
      int bytes = pieces[i].remaining();
      if (bytes % elementBytes != 0) {
        throw new IllegalArgumentException(
            bytes + " bytes are no whole number of " + elementBytes + "-byte elements");
      }
      boolean last = i == pieces.length - 1;
      if (last ? bytes > first : bytes != first || Integer.bitCount(bytes) != 1) {
        throw new IllegalArgumentException(
            "the pieces must have one size that is a power of two, and only the last may be"
                + " shorter, but piece "
                + i
                + " has "
                + bytes
                + " bytes");
      }
      total += bytes / elementBytes;
    }
    return total;
  }

  /** Returns what {@link Store#memory} is for all of these together. */
  static Object memoryOf(Store<?>[] pieces) {
    Object memory = pieces[0].memory;
    for (Store<?> piece : pieces) {
      if (piece.memory != memory) {
        return Store.Unknown.ANYWHERE;
      }
    }
    return memory;
  }
}
