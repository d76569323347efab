package dev.ferrule;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * The handles that one frame is using, published so that a close on any thread leaves them alive.
 *
 * <p>These are hazard pointers: a call writes only to its own frame, so threads that share an array
 * do not contend. The usual fence for each pointer is replaced by one for the whole call. The frame
 * announces that it is gathering before it reads any handle, and a closer marks its handle before
 * it reads any frame. So either the frame sees the handle closed, or the closer sees the frame
 * gathering or holding the handle, and leaves the release to it.
 */
final class Guards {
  private static final int GATHERING = -1;
  private static final VarHandle PUBLISHED;
  private static final VarHandle DEFERRED;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      PUBLISHED = lookup.findVarHandle(Guards.class, "published", int.class);
      DEFERRED = lookup.findVarHandle(Guards.class, "deferred", NativeReference.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  // Numbers rather than handles, since storing a reference costs a collector's barrier.
  private volatile long[] ids = new long[16];
  private int count;

  /** GATHERING, or how many of the ids are in use. */
  private volatile int published;

  private volatile NativeReference deferred;

  /** Gives the handle's address. Every close in the process waits until {@link #publish}. */
  long add(Handle handle) {
    if (published != GATHERING) {
      published = GATHERING;
    }
    long object = handle.checkOpen();
    long[] slots = ids;
    if (count == slots.length) {
      ids = slots = Arrays.copyOf(slots, 2 * count);
    }
    slots[count++] = handle.id;
    return object;
  }

  /** Guards up to four handles, of an unused frame. The caller then checks that each is open. */
  void addAll(Handle a, Handle b, Handle c, Handle d) {
    long[] slots = ids;
    slots[3] = d == null ? 0 : d.id;
    slots[2] = c == null ? 0 : c.id;
    slots[1] = b == null ? 0 : b.id;
    slots[0] = a == null ? 0 : a.id;
    published = 4;
  }

  /** Ends gathering, before anything that may take long. */
  void publish() {
    if (published == GATHERING) {
      PUBLISHED.setRelease(this, count);
      runDeferred();
    }
  }

  /** Gives up every handle. */
  void clear() {
    if (published != 0) {
      count = 0;
      try {
        PUBLISHED.setRelease(this, 0);
      } catch (StackOverflowError e) {
        published = 0; // A frame that was left gathering would hold up every release.
      }
      runDeferred();
    }
  }

  /** Whether the frame may be using a handle that has just ended. For any thread. */
  boolean mayHold(long id) {
    int size = published;
    long[] slots = ids;
    for (int i = 0; i < size; i++) {
      if (slots[i] == id) {
        return true;
      }
    }
    return size == GATHERING;
  }

  /** Has the frame run {@code reference} when it next gives something up. For any thread. */
  void defer(NativeReference reference) {
    NativeReference head;
    do {
      head = deferred;
      reference.next = head;
    } while (!DEFERRED.compareAndSet(this, head, reference));
    if (!mayHold(reference.id)) {
      runDeferred();
    } else if (head == null) {
      // The frame looks for deferred work without a fence, and so can just miss this.
      NativeMemory.afterCollection(this::runDeferred);
    }
  }

  /** Tries the deferred releases again. For any thread. */
  void runDeferred() {
    if (deferred != null) {
      runAll((NativeReference) DEFERRED.getAndSet(this, null));
    }
  }

  private static void runAll(NativeReference reference) {
    while (reference != null) {
      NativeReference next = reference.next;
      reference.run();
      reference = next;
    }
  }
}
