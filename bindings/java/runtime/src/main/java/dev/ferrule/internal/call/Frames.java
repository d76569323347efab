package dev.ferrule;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds a free {@link Frame}. A platform thread keeps one for itself. Nested calls and virtual
 * threads borrow from a pool, so frames number no more than threads plus calls in progress.
 */
final class Frames {
  /** Each thread's own frame; null for a virtual thread. */
  private static final ThreadLocal<Frame> OWN = ThreadLocal.withInitial(Frames::assign);

  /** A cache of OWN by thread id, which takes fewer loads. Any entry may be stale. */
  private static final Frame[] RECENT = new Frame[1024];

  // Both only ever grow, so a position in them is stable.
  private static volatile Frame[] all = {};
  private static volatile Frame[] pool = {};

  private static final AtomicBoolean CLOSING = new AtomicBoolean();

  private Frames() {}

  static Frame[] all() {
    return all;
  }

  static Frame take() {
    Thread thread = Thread.currentThread();
    Frame own = RECENT[hash(thread) & (RECENT.length - 1)];
    if (own == null || own.thread != thread || own.busy) {
      return takeSlowly(thread);
    }
    own.busy = true;
    return own;
  }

  /** This thread's own guards, if they are at hand and no short call is using them; else null. */
  static Guards forShortCall() {
    Thread thread = Thread.currentThread();
    Frame own = RECENT[hash(thread) & (RECENT.length - 1)];
    return own != null && own.thread == thread && own.guards.first == 0 ? own.guards : null;
  }

  /** Releases what the frames of threads that have ended still hold. */
  static void closeAbandoned() {
    if (CLOSING.compareAndSet(false, true)) {
      try {
        for (Frame frame : all) {
          if (frame.isAbandoned()) {
            frame.close();
          }
        }
      } finally {
        CLOSING.set(false);
      }
    }
  }

  private static Frame takeSlowly(Thread thread) {
    Frame own = OWN.get();
    if (own == null || own.busy) {
      Frame borrowed = borrow(hash(thread));
      borrowed.thread = thread;
      return borrowed;
    }
    RECENT[hash(thread) & (RECENT.length - 1)] = own;
    own.busy = true;
    return own;
  }

  /** Only a hint, since a subclass of Thread may give any id. */
  private static int hash(Thread thread) {
    return (int) thread.getId();
  }

  private static Frame borrow(int start) {
    Frame[] frames = pool;
    for (int i = 0; i < frames.length; i++) {
      Frame frame = frames[Math.floorMod((long) start + i, frames.length)];
      if (!frame.lent.get() && frame.lent.compareAndSet(false, true)) {
        return frame;
      }
    }
    return growPool();
  }

  private static synchronized Frame growPool() {
    Frame frame = new Frame(true);
    all = append(all, frame);
    pool = append(pool, frame);
    return frame;
  }

  private static Frame assign() {
    // Thread.isVirtual is newer than Java 17.
    Thread thread = Thread.currentThread();
    return thread.getClass().getName().endsWith("VirtualThread") ? null : assign(thread);
  }

  private static synchronized Frame assign(Thread thread) {
    Frame spare = null;
    for (Frame frame : all) {
      if (frame.lent == null && frame.thread == thread) {
        return frame; // Some thread pools erase thread-locals between tasks.
      } else if (frame.isAbandoned()) {
        NativeMemory.afterCollection(Frames::closeAbandoned);
      } else if (frame.lent == null && spare == null && isSpare(frame)) {
        spare = frame;
      }
    }
    Frame frame = spare == null ? new Frame(false) : spare;
    frame.thread = thread;
    if (spare == null) {
      all = append(all, frame);
    }
    return frame;
  }

  private static boolean isSpare(Frame own) {
    return !own.thread.isAlive() && !own.busy && !CLOSING.get();
  }

  private static Frame[] append(Frame[] frames, Frame frame) {
    Frame[] longer = Arrays.copyOf(frames, frames.length + 1);
    longer[frames.length] = frame;
    return longer;
  }
}
