package dev.ferrule.internal.lifetime;

import dev.ferrule.internal.jni.Calls;
import java.util.concurrent.atomic.AtomicLong;

/** The part of a {@link Handle} that outlives it: a reference that is released once unused. */
final class NativeReference implements Runnable {
  private static final AtomicLong IDS = new AtomicLong();

  final long id = IDS.incrementAndGet();
  private final long object;

  /** Links the references that wait for one frame. */
  NativeReference next;

  NativeReference(long object) {
    this.object = object;
  }

  /** Releases the object, or hands this to a frame that may be using it, which runs it again. */
  @Override
  public void run() {
    Hazards holder = HazardList.holderOf(id);
    if (holder == null) {
      Calls.release(object);
    } else {
      holder.defer(this);
    }
  }
}
