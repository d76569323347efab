package dev.ferrule.internal.call;

import dev.ferrule.internal.lifetime.Hazards;
import dev.ferrule.internal.lifetime.NativeMemory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds a free {@link Frame}. A platform thread keeps one for itself. Nested calls and virtual
 * threads borrow from a pool. Both tables are of limited size, and the collector takes a frame that
 * is in neither and has no thread.
 */
public final class Frames {
  private static final int MOST_POOLED = 256;
  private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();

  /** Each thread's own frame; null for a virtual thread. */
  private static final ThreadLocal<Frame> OWN = ThreadLocal.withInitial(Frames::assign);

  /** A cache of OWN by thread id, which takes fewer loads. Any entry may be stale. */
  private static final Frame[] RECENT = new Frame[1024];

  private static volatile Frame[] pool = {};

  /** Whether {@link #closeAbandoned} is to run after the next collection. */
  private static final AtomicBoolean CLOSING_DUE = new AtomicBoolean();

  private Frames() {}

  static Frame take() {
    Thread thread = Thread.currentThread();
    Frame own = RECENT[slot(thread)];
    if (own == null || own.hazards.thread != thread || own.busy) {
      return takeSlowly(thread);
    }
    own.busy = true;
    return own;
  }

  /** This thread's own hazards, if they are at hand and no short call is using them; else null. */
  public static Hazards forShortCall() {
    Thread thread = Thread.currentThread();
    Frame own = RECENT[slot(thread)];
    if (own == null) {
      return null;
    }
    Hazards hazards = own.hazards;
    return hazards.thread == thread && hazards.first == 0 ? hazards : null;
  }

  /** Releases what the frames of threads that have ended still hold. */
  public static void closeAbandoned() {
    CLOSING_DUE.set(false);
    for (Frame[] frames : List.of(RECENT, pool)) {
      for (Frame frame : frames) {
        if (frame != null && frame.isAbandoned() && claim(frame)) {
          frame.close();
        }
      }
    }
  }

  private static synchronized boolean claim(Frame frame) {
    boolean abandoned = frame.isAbandoned();
    if (abandoned) {
      frame.hazards.thread = null;
    }
    return abandoned;
  }

  private static Frame takeSlowly(Thread thread) {
    Frame own = OWN.get();
    if (own == null || own.busy) {
      Frame borrowed = borrow(slot(thread));
      borrowed.hazards.thread = thread;
      return borrowed;
    }
    RECENT[slot(thread)] = own;
    own.busy = true;
    return own;
  }

  /** Only a hint, since a subclass of Thread may give any id. */
  private static int slot(Thread thread) {
    return (int) thread.getId() & (RECENT.length - 1);
  }

  /** Searches begin among the first few, so that the rest stay idle after a burst. */
  private static Frame borrow(int hint) {
    Frame[] frames = pool;
    for (int i = 0; i < frames.length; i++) {
      Frame frame = frames[(hint % PROCESSORS + i) % frames.length];
      if (!frame.lent.get() && frame.lent.compareAndSet(false, true)) {
        return frame;
      }
    }
    Frame frame = new Frame(true);
    addToPool(frame);
    return frame;
  }

  private static synchronized void addToPool(Frame frame) {
    if (pool.length < MOST_POOLED) {
      Frame[] longer = Arrays.copyOf(pool, pool.length + 1);
      longer[pool.length] = frame;
      pool = longer;
    }
  }

  private static Frame assign() {
    Thread thread = Thread.currentThread();
    // Thread.isVirtual is newer than Java 17.
    if (thread.getClass().getName().endsWith("VirtualThread")) {
      return null;
    }
    // New threads are the sign that others may have ended.
    if (CLOSING_DUE.compareAndSet(false, true)) {
      NativeMemory.afterCollection(Frames::closeAbandoned);
    }
    Frame frame = RECENT[slot(thread)];
    if (frame == null || !inherit(frame, thread)) {
      frame = new Frame(false);
      frame.hazards.thread = thread;
    }
    return frame;
  }

  private static synchronized boolean inherit(Frame own, Thread heir) {
    if (own.hazards.isAbandoned() && !own.busy) {
      own.hazards.thread = heir;
    }
    // It may have been the heir's already: some thread pools erase thread-locals between tasks.
    return own.hazards.thread == heir;
  }
}
