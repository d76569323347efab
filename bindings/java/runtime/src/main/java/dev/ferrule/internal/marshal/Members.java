package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_TYPE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.marshal.Types.Declaration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Finds a class's members by name, for what every wrapper does, whether generated or not. */
public final class Members {
  private record Key(int type, String name) {}

  /** Functions that are kept for good, as their modules are, or 0 where a class has none. */
  private static final Map<Key, Long> FUNCTIONS = new ConcurrentHashMap<>();

  private Members() {}

  /** Whether a class or one of its bases has a member. */
  public static boolean has(int type, String name) {
    return find(type, name) != 0;
  }

  /** Calls a member, and gives null if there is none, or none that takes these arguments. */
  public static Object callIfFits(int type, String name, Object... arguments) {
    long function = find(type, name);
    if (function == 0) {
      return null;
    }
    try (Frame frame = Frame.open()) {
      for (Object argument : arguments) {
        ValueWriter.push(frame, argument);
      }
      int status = frame.call(function);
      boolean isUnfit =
          status != FERRULE_OK
              && new String(Native.ferrule_error_kind(frame.resultBits()), UTF_8)
                  .equals(FERRULE_KIND_TYPE);
      return isUnfit ? null : ValueReader.result(frame, status);
    }
  }

  private static long find(int type, String name) {
    long function = 0;
    for (Declaration next = Types.declarationOrNull(type);
        next != null && function == 0;
        next = next.parent()) {
      function = own(next, name);
    }
    return function;
  }

  private static long own(Declaration owner, String name) {
    Key key = new Key(owner.type(), name);
    Long known = FUNCTIONS.get(key);
    if (known == null) {
      byte[] member = Utf8.terminated(owner.name() + "." + name);
      try (Frame frame = Frame.open()) {
        int status = Native.ferrule_module_function(owner.module(), member, null, frame.result());
        known = status == FERRULE_OK ? frame.takeObject() : 0;
      }
      FUNCTIONS.put(key, known);
    }
    return known;
  }
}
