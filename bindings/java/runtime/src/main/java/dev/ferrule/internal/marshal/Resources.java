package dev.ferrule.internal.marshal;

import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;

/** Finds what a plain value owns. */
public final class Resources {
  private Resources() {}

  /** What closes each wrapper in a value that {@link ValueReader} made, but for hosts' objects. */
  public static Stream<Runnable> in(Object value) {
    if (value instanceof Collection<?> items) {
      return items.stream().flatMap(Resources::in);
    } else if (value instanceof Map<?, ?> map) {
      return Stream.concat(in(map.keySet()), in(map.values()));
    } else if (value instanceof Choice choice) {
      return in(choice.item());
    }
    return Stream.ofNullable(Wrappers.get().closerOf(value));
  }
}
