package dev.ferrule;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Releases what was never closed. The collector sees only the small wrappers, and would let native
 * memory grow without bound, so this counts the bytes behind them and asks for collections.
 */
final class NativeMemory {
  private static final long LEAST_THRESHOLD = 256L << 20;
  private static final long PATIENCE_MILLIS = 200;

  private static final Cleaner CLEANER = Cleaner.create();
  private static final AtomicLong BYTES = new AtomicLong();
  private static final ReentrantLock COLLECTING = new ReentrantLock();
  private static volatile long threshold = LEAST_THRESHOLD;

  private NativeMemory() {}

  /** Takes over a reference to {@code object}, and ends it when {@code owner} is collected. */
  static void releaseWith(Object owner, long object, long bytes) {
    register(owner, new NativeReference(object, bytes));
  }

  static Cleaner.Cleanable register(Object owner, NativeReference reference) {
    Cleaner.Cleanable cleanable = CLEANER.register(owner, reference);
    if (BYTES.addAndGet(reference.bytes) > threshold) {
      relieve();
    }
    Reference.reachabilityFence(owner);
    return cleanable;
  }

  static void released(long bytes) {
    long left = BYTES.addAndGet(-bytes);
    // Falling lazily spares a program that opens and closes one large array a collection each time.
    if (threshold > LEAST_THRESHOLD && threshold / 4 > left + bytes) {
      threshold = Math.max(LEAST_THRESHOLD, threshold / 2);
    }
  }

  static void afterCollection(Runnable action) {
    CLEANER.register(new Object(), action);
  }

  /** Collects, and holds allocating threads back until the cleaner has caught up. */
  private static void relieve() {
    try {
      if (!COLLECTING.tryLock(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
        return;
      }
      try {
        if (BYTES.get() > threshold) {
          collect();
          threshold = Math.max(LEAST_THRESHOLD, 2 * BYTES.get());
        }
      } finally {
        COLLECTING.unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void collect() throws InterruptedException {
    CountDownLatch started = new CountDownLatch(1);
    afterCollection(started::countDown);
    System.gc();
    if (started.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
      // The cleaner works in no particular order: it is done when the count stops falling.
      long before;
      do {
        before = BYTES.get();
        Thread.sleep(2);
      } while (BYTES.get() < before);
    }
  }
}
