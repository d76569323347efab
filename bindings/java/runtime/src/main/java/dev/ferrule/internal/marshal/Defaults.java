package dev.ferrule.internal.marshal;

import dev.ferrule.internal.lifetime.Handle;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Learns the defaults of options from the loaded module, since they may depend on the machine. */
public final class Defaults {
  private final Handle module;

  /** The options' type, as JSON. */
  private final String type;

  /** The defaults that have been read, and that no reader can close or change. */
  private final Map<String, Optional<Object>> known = new ConcurrentHashMap<>();

  public Defaults(Handle module, String key) {
    String escaped = key.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining());
    this.module = module;
    this.type = "{\"kind\": \"named\", \"key\": \"" + escaped + "\"}";
  }

  /** One option's default, which the caller owns, or null. Each variant is a {@link Choice}. */
  public Object get(String name) {
    if (known.containsKey(name)) {
      return known.get(name).orElse(null);
    }
    // The runtime fills in every option that is left out.
    Object[] arguments = {Map.of(), type, module};
    Map<?, ?> all =
        (Map<?, ?>)
            Wrappers.get().inNoScope(() -> Builtins.invoke("ferrule.cast", arguments, true));
    Object value = all.remove(name);
    Resources.in(all).forEach(Runnable::run);
    if (Resources.in(value).findAny().isEmpty() && !(value instanceof byte[])) {
      known.put(name, Optional.ofNullable(value));
    }
    return value;
  }
}
