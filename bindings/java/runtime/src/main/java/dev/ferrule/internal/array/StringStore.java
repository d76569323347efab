package dev.ferrule.internal.array;

import dev.ferrule.internal.call.Blobs;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.ndarray.internal.ObjectStore;
import java.util.Objects;

/** The elements of a string array, each of which takes a call to the runtime. */
final class StringStore extends ObjectStore<String> {
  private static final long[] NO_AXES = {};

  private final ArrayMemory memory;

  StringStore(ArrayMemory memory) {
    this.memory = memory;
  }

  @Override
  public String getObject(long offset) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_array_get(element(frame, offset), NO_AXES, frame.result()));
      return Blobs.readString(frame, frame.moveResult());
    }
  }

  @Override
  public void setObject(String value, long offset) {
    Objects.requireNonNull(value, "a string tensor cannot hold null");
    try (Frame frame = Frame.open()) {
      long element = element(frame, offset);
      Blobs.pushString(frame, value);
      frame.check(Native.ferrule_array_set(element, NO_AXES, frame.address(0), frame.result()));
    }
  }

  /** A native view of rank 0, which lasts until the frame closes. */
  private long element(Frame frame, long offset) {
    long array = frame.protect(memory.handle);
    long fromFirst = offset - memory.geometry.origin();
    frame.check(Native.ferrule_array_view(array, NO_AXES, NO_AXES, fromFirst, 0, frame.result()));
    return frame.temporary(frame.takeObject());
  }
}
