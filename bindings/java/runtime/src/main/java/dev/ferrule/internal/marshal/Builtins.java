package dev.ferrule.internal.marshal;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;

/** The runtime's own functions. */
public final class Builtins {
  private Builtins() {}

  /** Calls one, and gives its result, which the caller owns. */
  public static Object call(String name, Object... arguments) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_function_lookup(Utf8.terminated(name), frame.result()));
      long function = frame.temporary(frame.takeObject());
      for (Object argument : arguments) {
        ValueWriter.push(frame, argument);
      }
      return ValueReader.result(frame, frame.call(function));
    }
  }
}
