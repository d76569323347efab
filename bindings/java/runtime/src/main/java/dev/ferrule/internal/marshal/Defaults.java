package dev.ferrule.internal.marshal;

import dev.ferrule.internal.call.Blobs;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Learns the defaults of options from the loaded module, since they may depend on the machine. */
public final class Defaults {
  private static final String TAKES_OPTIONS =
      """
      {"params": [{"name": "options", "type": {"kind": "named", "key": "%s"}}]}\0""";

  private final Handle module;
  private final String key;

  /** The defaults that have been read and own nothing, which a reader could close. */
  private final Map<String, Optional<Object>> known = new ConcurrentHashMap<>();

  public Defaults(Handle module, String key) {
    this.module = module;
    this.key = key;
  }

  /** One option's default, which the caller owns, or null. Each variant is a {@link Choice}. */
  public Object get(String name) {
    if (known.containsKey(name)) {
      return known.get(name).orElse(null);
    }
    Map<?, ?> all = readAll();
    Object value = all.remove(name);
    Resources.in(all).forEach(Runnable::run);
    if (Resources.in(value).findAny().isEmpty() && !(value instanceof byte[])) {
      known.put(name, Optional.ofNullable(value));
    }
    return value;
  }

  /** Passes no options to a function that takes them, and gives what the runtime has filled in. */
  private Map<?, ?> readAll() {
    Object[] filled = new Object[1];
    Callbacks.Exact receiver =
        new Callbacks.Exact(
            in -> {
              filled[0] = in[0];
              return null;
            });
    String escaped = key.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining());
    try (Frame frame = Frame.open()) {
      Blobs.pushString(frame, TAKES_OPTIONS.formatted(escaped));
      long signature = Native.ferrule_value_data(frame.address(0), frame.out());
      frame.check(
          Jni.function(receiver, Jni.DROP, signature, frame.protect(module), frame.result()));
      long function = frame.temporary(frame.takeObject());
      frame.truncate(0);
      ValueWriter.push(frame, Map.of());
      frame.check(frame.call(function));
    }
    return (Map<?, ?>) filled[0];
  }
}
