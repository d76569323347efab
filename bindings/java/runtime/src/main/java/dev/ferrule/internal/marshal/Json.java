package dev.ferrule.internal.marshal;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import java.util.List;
import java.util.Map;

/** Reads signatures, with the runtime's parser. */
public final class Json {
  private Json() {}

  public static String signatureOf(Handle handle) {
    try (Frame frame = Frame.open()) {
      int status = Native.ferrule_object_signature(frame.protect(handle), frame.result());
      return (String) ValueReader.result(frame, status);
    }
  }

  public static Map<?, ?> parseObject(String text) {
    return (Map<?, ?>) Builtins.call("ferrule.parse_json", text);
  }

  /** The objects listed under a key, or none if it is absent. */
  public static List<Map<?, ?>> objects(Map<?, ?> object, String key) {
    return object.get(key) instanceof List<?> items
        ? items.stream().<Map<?, ?>>map(item -> (Map<?, ?>) item).toList()
        : List.of();
  }
}
