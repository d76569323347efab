package dev.ferrule.internal.jni;

import dev.ferrule.internal.loading.Loader;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/** What the C header cannot give: references to Java objects, callbacks and raw memory. */
public final class Jni {
  static {
    Loader.bind(Jni.class);
  }

  /** The deleter of a {@link #reference}. */
  public static final long DROP = dropDeleter();

  /** The deleter of a {@link #weakReference}. */
  public static final long DROP_WEAK = weakDeleter();

  /** The packed function that keeps a host's object alive, for {@code ferrule.subclass}. */
  public static final long HOLD = holder();

  /** The deleter of a {@link #reference} to a Runnable, which it runs first. */
  public static final long RUN_AND_DROP = runDeleter();

  static {
    Shutdown.install();
  }

  private Jni() {}

  /**
   * Prepares the calls of a function that is kept for good, as the plan is.
   *
   * @param tags a byte for the tag of each of up to four arguments
   */
  public static native long plan(long function, int count, int tags);

  /**
   * As ferrule_function_create, for a function that calls a {@link dev.ferrule.Callback}.
   *
   * @param deleter {@link #DROP} or {@link #RUN_AND_DROP}
   */
  public static native int function(Object callback, long deleter, long result);

  /** The same for a callback that has a seat in {@code Callbacks}. */
  public static native int seatedFunction(int seat, long result);

  /** A new stop token, which the caller owns. */
  public static native long stopToken();

  /**
   * As ferrule_function_call_named, with a token as the thread's own. When the process exits, such
   * a call is stopped and waited for.
   */
  public static native int callStoppable(
      long token, long function, long values, int count, long names, int named, long result);

  /** Makes a context that keeps {@code object} alive until its deleter runs. */
  public static native long reference(Object object);

  /** Makes a context that refers to {@code object} until that is collected. */
  public static native long weakReference(Object object);

  /** The object behind a {@link #reference} or {@link #weakReference}, or null if it is gone. */
  public static native Object dereference(long context);

  /** A big-endian buffer over memory that the caller keeps alive. */
  public static native ByteBuffer buffer(long address, int size);

  /** A big-endian buffer over new memory, whose {@link #address} the caller must {@link #free}. */
  public static native ByteBuffer allocate(int size);

  public static native void free(long address);

  /** A big-endian buffer over the counters of {@code ferrule.meter()}, which last for good. */
  public static native ByteBuffer meter();

  /** Where a direct buffer starts, whatever its position. */
  public static native long address(Buffer buffer);

  /** Copies native memory, which may overlap. */
  public static native void copy(long source, long target, long size);

  /** Fills an array from native memory. */
  public static void readBytes(long source, byte[] target) {
    transfer(target, 'B', source, true);
  }

  /** Fills an array from native memory. */
  public static void readLongs(long source, long[] target) {
    transfer(target, 'J', source, true);
  }

  /**
   * Copies a whole primitive array to native memory, or back.
   *
   * @param element the letter that the JVM has for the type of its elements
   */
  public static native void transfer(Object array, char element, long address, boolean back);

  private static native long dropDeleter();

  private static native long weakDeleter();

  private static native long holder();

  private static native long runDeleter();
}
