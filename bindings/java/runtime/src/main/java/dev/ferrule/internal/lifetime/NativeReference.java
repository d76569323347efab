package dev.ferrule;

import java.util.concurrent.atomic.AtomicLong;

/** The part of a {@link Handle} that outlives it: a reference that is released once unused. */
final class NativeReference implements Runnable {
  /** What any object is taken to cost, so that a flood of small ones also brings a collection. */
  private static final long OVERHEAD = 256;

  private static final AtomicLong IDS = new AtomicLong();

  final long id = IDS.incrementAndGet();
  final long bytes;
  private final long object;

  /** The frames before this one have been seen not to use the reference since it was ended. */
  private int nextFrame;

  /** Links the references that wait for one frame. */
  NativeReference next;

  NativeReference(long object, long bytes) {
    this.object = object;
    this.bytes = bytes + OVERHEAD;
  }

  /** Releases the object, or hands this to a frame that may be using it, which runs it again. */
  @Override
  public void run() {
    for (Frame[] frames = Frames.all(); nextFrame < frames.length; nextFrame++) {
      Frame frame = frames[nextFrame];
      if (frame.guards.holds(id) && !frame.isAbandoned()) {
        frame.guards.defer(this);
        return;
      }
    }
    Native.ferrule_object_release(object);
    NativeMemory.released(bytes);
  }
}
