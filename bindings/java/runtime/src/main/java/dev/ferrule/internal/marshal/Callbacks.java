package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FIRST_OBJECT;

import dev.ferrule.Callback;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;

/** Both ends of a {@link Callback}'s native function. */
public final class Callbacks {
  private Callbacks() {}

  /** Leaves a function that owns {@code callback} in the frame's result slot. */
  public static void create(Frame frame, Callback callback) {
    long context = Jni.reference(callback);
    frame.check(
        Native.ferrule_function_create(Jni.CALLBACK, context, Jni.DROP, null, 0, frame.result()));
  }

  /** Called from jni.cpp, which turns whatever this throws into an error. */
  static void dispatch(Callback callback, long values, int count, long result) throws Exception {
    // No frame is open meanwhile, so that the callback's own calls can reuse this thread's.
    Object returned = callback.call(read(values, count));
    if (returned != null) {
      try (Frame frame = Frame.open()) {
        ValueWriter.push(frame, returned);
        frame.check(Native.ferrule_value_retain(frame.address(0), frame.result()));
        frame.giveResult(result);
      }
    }
  }

  private static Object[] read(long values, int count) {
    Object[] arguments = new Object[count];
    if (count > 0) {
      try (Frame frame = Frame.open()) {
        frame.pushAll(values, count);
        for (int i = 0; i < count; i++) {
          arguments[i] =
              frame.tag(i) < FERRULE_FIRST_OBJECT
                  ? ValueReader.read(frame, i)
                  : readInNoScope(frame, i);
        }
      }
    }
    return arguments;
  }

  /** The callback may keep its arrays, so the scope that its caller is in must not have them. */
  private static Object readInNoScope(Frame frame, int position) {
    return Wrappers.get().inNoScope(() -> ValueReader.read(frame, position));
  }
}
