package dev.ferrule;

import java.nio.Buffer;
import java.nio.ByteBuffer;

/** What the C header cannot give: references to Java objects, callbacks and raw memory. */
final class Jni {
  static {
    Loader.loadRuntime();
  }

  /** The deleter of a {@link #reference}. */
  static final long DROP = dropDeleter();

  /** The deleter of a {@link #reference} to a Runnable, which it runs first. */
  static final long RUN_AND_DROP = runDeleter();

  /** The packed function whose context is a {@link #reference} to a {@link Callback}. */
  static final long CALLBACK = callback();

  static {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(Jni::shutDown, "ferrule-shutdown"));
    } catch (IllegalStateException alreadyShuttingDown) {
      shutDown();
    }
  }

  private Jni() {}

  /**
   * Prepares the calls of a function that is kept for good, as the plan is.
   *
   * @param tags a byte for the tag of each of up to four arguments
   */
  static native long plan(long function, int count, int tags);

  // Each calls a plan's function, and gives the bits of its scalar result. Spare payloads are
  // ignored, but there must be enough.

  static native long call2(long plan, long a, long b);

  static native long call3(long plan, long a, long b, long c);

  static native long call4(long plan, long a, long b, long c, long d);

  /** Makes a context that keeps {@code object} alive until its deleter runs. */
  static native long reference(Object object);

  /** The object behind a {@link #reference}. */
  static native Object dereference(long context);

  /** A big-endian buffer over memory that the caller keeps alive. */
  static native ByteBuffer buffer(long address, int size);

  /** Where a direct buffer starts, whatever its position. */
  static native long address(Buffer buffer);

  /** Copies native memory, which may overlap. */
  static native void copy(long source, long target, long size);

  /** Copies native memory into a primitive array. Offset and size are in bytes, and unchecked. */
  static native void read(long source, Object array, long offset, long size);

  /** Copies a primitive array into native memory. Offset and size are in bytes, and unchecked. */
  static native void write(Object array, long offset, long target, long size);

  /** Stops native threads from entering the JVM, where they would soon block for good. */
  private static native void shutDown();

  private static native long dropDeleter();

  private static native long runDeleter();

  private static native long callback();
}
