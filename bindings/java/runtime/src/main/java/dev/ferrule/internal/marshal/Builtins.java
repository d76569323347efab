package dev.ferrule.internal.marshal;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;

/** The runtime's own functions. */
public final class Builtins {
  private Builtins() {}

  /** Gives a reference to one. */
  static long find(String name) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_function_lookup(Utf8.terminated(name), frame.result()));
      return frame.takeObject();
    }
  }

  /** Calls one, and gives its result, which the caller owns. */
  public static Object call(String name, Object... arguments) {
    return invoke(name, arguments, false);
  }

  /** The same. If {@code exact}, each variant is a {@link Choice}. */
  static Object invoke(String name, Object[] arguments, boolean exact) {
    long function = find(name);
    try (Frame frame = Frame.open()) {
      frame.temporary(function);
      for (Object argument : arguments) {
        ValueWriter.push(frame, argument);
      }
      return ValueReader.result(frame, frame.call(function), exact);
    }
  }
}
