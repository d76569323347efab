package dev.ferrule.internal.lifetime;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * An action that runs once: when it is asked to, or else after its owner is collected. Unlike a
 * {@link java.lang.ref.Cleaner}, this can tell when it has caught up with a collection.
 */
final class Cleanup extends PhantomReference<Object> {
  /** A destructor may take long, or wait for the very thread that is waiting for it. */
  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

  /** The head of the ring of those that have yet to run, and the lock on it. */
  private static final Cleanup RING = new Cleanup(null, 0, null);

  private static final Thread CLEANER =
      new Thread(null, Cleanup::serve, "ferrule-cleaner", 0, false);

  private static volatile long pendingBytes;

  /** How many the cleaner has run. */
  private static volatile long served;

  static {
    CLEANER.setDaemon(true);
    CLEANER.setContextClassLoader(null);
    CLEANER.start();
  }

  private final long bytes;
  private final Runnable action;

  // Both are this, outside the ring.
  private Cleanup previous = this;
  private Cleanup next = this;

  private Cleanup(Object owner, long bytes, Runnable action) {
    super(owner, COLLECTED);
    this.bytes = bytes;
    this.action = action;
  }

  static Cleanup register(Object owner, long bytes, Runnable action) {
    Cleanup cleanup = new Cleanup(owner, bytes, action);
    synchronized (RING) {
      cleanup.previous = RING;
      cleanup.next = RING.next;
      RING.next.previous = cleanup;
      RING.next = cleanup;
      pendingBytes += bytes;
    }
    Reference.reachabilityFence(owner);
    return cleanup;
  }

  /** The sum of the bytes of those that have yet to run. */
  static long pendingBytes() {
    return pendingBytes;
  }

  static boolean isCleaner() {
    return Thread.currentThread() == CLEANER;
  }

  /**
   * Collects, waits for the actions that are due while they progress, and tells whether any ran.
   */
  static boolean collect() {
    long before = served;
    System.gc();
    long goal;
    synchronized (RING) {
      goal = served;
      for (Cleanup each = RING.next; each != RING; each = each.next) {
        goal += each.refersTo(null) ? 1 : 0;
      }
    }
    long seen = -1;
    long since = 0;
    for (long now = served; now < goal; now = served) {
      if (now != seen) {
        seen = now;
        since = System.nanoTime();
      } else if (System.nanoTime() - since > PATIENCE_NANOS) {
        return false;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
    return goal > before;
  }

  void run() {
    synchronized (RING) {
      if (next == this) {
        return;
      }
      previous.next = next;
      next.previous = previous;
      previous = this;
      next = this;
      pendingBytes -= bytes;
    }
    clear();
    action.run();
  }

  private static void serve() {
    while (true) {
      try {
        ((Cleanup) COLLECTED.remove()).run();
        served++;
      } catch (InterruptedException | RuntimeException | Error e) {
        // There is nobody to report to, and the other actions must still run.
      }
    }
  }
}
