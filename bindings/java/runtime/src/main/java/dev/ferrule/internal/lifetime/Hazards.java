package dev.ferrule.internal.lifetime;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * The handles that one frame is using, published so that a close on any thread leaves them alive.
 *
 * <p>These are hazard pointers: a call writes only to its own frame, so threads that share an array
 * do not contend. A frame publishes a handle before it checks that it is open, and a closer marks
 * its handle before it reads any frame. So either the frame sees the handle closed, or the closer
 * sees the frame holding it, and leaves the release to that frame.
 */
public final class Hazards {
  private static final int USUAL = 16;
  private static final VarHandle COUNT;
  private static final VarHandle FIRST;
  private static final VarHandle DEFERRED;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      COUNT = lookup.findVarHandle(Hazards.class, "count", int.class);
      FIRST = lookup.findVarHandle(Hazards.class, "first", long.class);
      DEFERRED = lookup.findVarHandle(Hazards.class, "deferred", NativeReference.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  /** The only thread that may use the frame now, or null. */
  public Thread thread;

  /** Whether this is in the {@link HazardList}. */
  volatile boolean listed;

  // Numbers rather than handles, since storing a reference costs a collector's barrier.
  private volatile long[] ids = new long[USUAL];

  /** How many of the ids are in use. */
  private volatile int count;

  /**
   * The id of a short call's first handle, or 0 between such calls. The call ends by setting this
   * itself, which not even a stack overflow can prevent, and the JNI library has the fence for it.
   */
  public long first;

  private long second;
  private long third;
  private long fourth;

  private volatile NativeReference deferred;

  /** Protects a handle and gives its address, or throws if it is closed. */
  public long add(Handle handle) {
    int position = count;
    if (position == ids.length) {
      ids = Arrays.copyOf(ids, 2 * position);
    }
    ids[position] = handle.id;
    count = position + 1;
    if (!listed) {
      HazardList.add(this);
    }
    return handle.checkOpen();
  }

  /** Protects a short call's handles with one fence. The caller then checks that each is open. */
  public void beginShortCall(long a, long b, long c, long d) {
    second = b;
    third = c;
    fourth = d;
    FIRST.setVolatile(this, a);
    if (!listed) {
      HazardList.add(this);
    }
  }

  /** Gives up every handle that was added. */
  public void clear() {
    int held = count;
    COUNT.setRelease(this, 0);
    if (held > USUAL) {
      ids = new long[USUAL];
    }
    runDeferred();
  }

  /** Whether the frame may be using a handle that has just ended. For any thread. */
  boolean holds(long id) {
    long head = (long) FIRST.getVolatile(this);
    if (head != 0 && (head == id || second == id || third == id || fourth == id)) {
      return true;
    }
    int size = count;
    long[] slots = ids;
    for (int i = Math.min(size, slots.length) - 1; i >= 0; i--) {
      if (slots[i] == id) {
        return true;
      }
    }
    return false;
  }

  /** Whether no release needs to know of this. For any thread. */
  boolean isIdle() {
    return ((long) FIRST.getVolatile(this) == 0 && count == 0 || isAbandoned()) && deferred == null;
  }

  /** Whether the frame's thread has ended, perhaps in a stack overflow. For any thread. */
  public boolean isAbandoned() {
    Thread user = thread;
    // Read again, since that thread may have given the frame back just before it ended.
    return user != null && !user.isAlive() && thread == user;
  }

  /** Has the frame run {@code reference} when it is cleared. For any thread. */
  void defer(NativeReference reference) {
    NativeReference head;
    do {
      head = deferred;
      reference.next = head;
    } while (!DEFERRED.compareAndSet(this, head, reference));
    if (!holds(reference.id)) {
      runDeferred();
    } else if (head == null) {
      // The frame looks for deferred work without a fence, and so can just miss this.
      NativeMemory.afterCollection(this::runDeferred);
    }
  }

  /** Tries the deferred releases again. For any thread. */
  public void runDeferred() {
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
