package dev.ferrule.internal.lifetime;

import dev.ferrule.internal.jni.Jni;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Releases what was never closed. The collector sees only the small wrappers, and would let native
 * memory grow without bound, so this reads the runtime's meter and asks for collections.
 */
public final class NativeMemory {
  private static final long LEAST_THRESHOLD = 256L << 20;

  // What each is taken to cost, so that a flood of small ones also brings a collection.
  private static final long OBJECT_BYTES = 256;
  private static final long WRAPPER_BYTES = 768;

  /** A collection frees only one link of a chain that runs from Java to native code and back. */
  private static final int MOST_COLLECTIONS = 8;

  /** The one that collects may be a virtual thread, which needs a waiter's carrier to go on. */
  private static final long PATIENCE_MILLIS = 500;

  private static final ReentrantLock COLLECTOR = new ReentrantLock();

  // The layout of the meter.
  private static final int OBJECTS = 0;
  private static final int ARRAY_BYTES = 8;
  private static final int OTHER_BYTES = 16;

  private static final ByteBuffer METER = Jni.meter().order(ByteOrder.nativeOrder());

  private static volatile long threshold = LEAST_THRESHOLD;
  private static volatile boolean collecting;

  private NativeMemory() {}

  /** Takes over a reference to {@code object}, and ends it when {@code owner} is collected. */
  public static void releaseWith(Object owner, long object) {
    register(owner, 0, new NativeReference(object));
  }

  /** Counts memory that the meter lacks, until {@code owner} is collected. */
  public static void weigh(Object owner, long bytes) {
    register(owner, bytes, () -> {});
  }

  public static void afterCollection(Runnable action) {
    Cleanup.register(new Object(), 0, action);
  }

  static Cleanup register(Object owner, long unmeteredBytes, Runnable release) {
    Cleanup cleanup = Cleanup.register(owner, WRAPPER_BYTES + unmeteredBytes, release);
    long weight = weight();
    long limit = threshold;
    if (weight > limit || collecting) {
      if (!Cleanup.isCleaner()) {
        relieve();
      }
    } else if (limit > LEAST_THRESHOLD && weight < limit / 4) {
      // Falling lazily spares a program that opens and closes one large array a collection each
      // time.
      threshold = Math.max(LEAST_THRESHOLD, limit / 2);
    }
    Reference.reachabilityFence(owner);
    return cleanup;
  }

  private static long weight() {
    return Cleanup.pendingBytes()
        + OBJECT_BYTES * METER.getLong(OBJECTS)
        + METER.getLong(ARRAY_BYTES)
        + METER.getLong(OTHER_BYTES);
  }

  /** Collects, and holds other threads back, since what they made would pass for survivors. */
  private static void relieve() {
    boolean interrupted = Thread.interrupted();
    try {
      if (COLLECTOR.tryLock(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
        try {
          collect();
        } finally {
          COLLECTOR.unlock();
        }
      }
    } catch (InterruptedException e) {
      interrupted = true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static void collect() {
    long limit = threshold;
    long weight = weight();
    if (weight <= limit) {
      return;
    }
    collecting = true;
    try {
      for (int i = 0; i < MOST_COLLECTIONS && weight > limit / 2; i++) {
        boolean freed = Cleanup.collect();
        weight = weight();
        // The first may have been ignored, as it is while any thread is in a JNI critical region.
        if (!freed && i > 0) {
          break;
        }
      }
      threshold = Math.max(LEAST_THRESHOLD, 2 * weight);
    } finally {
      collecting = false;
    }
  }
}
