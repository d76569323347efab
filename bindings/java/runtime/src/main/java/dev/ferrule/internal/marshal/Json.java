package dev.ferrule;

import java.util.List;
import java.util.Map;

/** Reads signatures, with the runtime's parser. */
final class Json {
  private Json() {}

  static String signatureOf(Handle handle) {
    try (Frame frame = Frame.open()) {
      int status = Native.ferrule_object_signature(frame.guard(handle), frame.result());
      return (String) ValueReader.result(frame, status);
    }
  }

  static Map<?, ?> parseObject(String text) {
    return (Map<?, ?>) PackedFunc.callBuiltin("ferrule.parse_json", text);
  }

  /** The objects listed under a key, or none if it is absent. */
  static List<Map<?, ?>> objects(Map<?, ?> object, String key) {
    return object.get(key) instanceof List<?> items
        ? items.stream().<Map<?, ?>>map(item -> (Map<?, ?>) item).toList()
        : List.of();
  }
}
