package dev.ferrule;

import java.lang.ref.WeakReference;
import java.util.Arrays;

/**
 * Finds a free {@link Frame}. A platform thread keeps one for itself. Nested calls and virtual
 * threads borrow from a pool, so frames number no more than threads plus calls in progress.
 */
final class Frames {
  /** Stands in for a virtual thread's own frame, and is always busy. */
  private static final Frame NONE = new Frame();

  private static final ThreadLocal<Frame> OWN = ThreadLocal.withInitial(Frames::assign);

  // Both only ever grow, so a position in them is stable.
  private static volatile Frame[] all = {};
  private static volatile Frame[] pool = {};

  static {
    NONE.busy = true;
  }

  private Frames() {}

  static Frame[] all() {
    return all;
  }

  static Frame take() {
    Frame own = OWN.get();
    if (own.busy) {
      return borrow();
    }
    own.busy = true;
    return own;
  }

  private static Frame borrow() {
    Frame[] frames = pool;
    int start = System.identityHashCode(Thread.currentThread()) >>> 1;
    for (int i = 0; i < frames.length; i++) {
      Frame frame = frames[(start + i) % frames.length];
      if (!frame.lent.get() && frame.lent.compareAndSet(false, true)) {
        return frame;
      }
    }
    return growPool();
  }

  private static synchronized Frame growPool() {
    Frame frame = new Frame();
    frame.lent.set(true);
    all = append(all, frame);
    pool = append(pool, frame);
    return frame;
  }

  private static Frame assign() {
    // Thread.isVirtual is newer than Java 17.
    Thread thread = Thread.currentThread();
    return thread.getClass().getName().endsWith("VirtualThread") ? NONE : assign(thread);
  }

  private static synchronized Frame assign(Thread thread) {
    for (Frame frame : all) {
      if (frame.thread != null) {
        Thread owner = frame.thread.get();
        // Some thread pools erase thread-locals between tasks, so a thread may ask twice.
        if (owner == null || owner == thread || !owner.isAlive()) {
          frame.thread = new WeakReference<>(thread);
          return frame;
        }
      }
    }
    Frame frame = new Frame();
    frame.thread = new WeakReference<>(thread);
    all = append(all, frame);
    return frame;
  }

  private static Frame[] append(Frame[] frames, Frame frame) {
    Frame[] longer = Arrays.copyOf(frames, frames.length + 1);
    longer[frames.length] = frame;
    return longer;
  }
}
