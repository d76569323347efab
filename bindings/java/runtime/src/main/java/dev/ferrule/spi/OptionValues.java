package dev.ferrule.spi;

import dev.ferrule.internal.marshal.GeneratedTypes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What generated options hold: those that were set, which alone are sent. It never changes.
 *
 * <p>Options that came from native code stay plain values, so one that the wrapper does not know
 * goes back as it came.
 */
public final class OptionValues {
  /** One option's value. */
  private interface Setting {
    Object pack();

    Object get(Codec<?> codec);
  }

  /** One that Java has set. */
  private record Given<T>(T value, Codec<T> codec) implements Setting {
    @Override
    public Object pack() {
      return codec.pack(value);
    }

    @Override
    public Object get(Codec<?> same) {
      return value;
    }
  }

  /** One that came from native code. It is converted once, so that a function equals itself. */
  private record Arrived(Object pack, AtomicReference<Object> converted) implements Setting {
    @Override
    public Object get(Codec<?> codec) {
      return converted.updateAndGet(known -> known == null ? unpack(codec, pack) : known);
    }
  }

  private final Function<String, Object> defaults;
  private final Map<Object, Setting> values;

  private OptionValues(Function<String, Object> defaults, Map<Object, Setting> values) {
    this.defaults = defaults;
    this.values = values;
  }

  /**
   * Makes values in which nothing is set.
   *
   * @param defaults calls {@link Library#defaultOf}
   * @return the values
   */
  public static OptionValues none(Function<String, Object> defaults) {
    return new OptionValues(defaults, Map.of());
  }

  /**
   * Shows options as a record would show its components.
   *
   * @param type their class's name
   * @param values their values
   * @param names their names, in the same order
   * @return the text
   */
  public static String text(String type, Object[] values, String... names) {
    return IntStream.range(0, names.length)
        .mapToObj(i -> names[i] + "=" + values[i])
        .collect(Collectors.joining(", ", type + "[", "]"));
  }

  /**
   * Sets an option in a copy.
   *
   * @param <T> the option's type
   * @param name its name in the module
   * @param codec its codec
   * @param value its value; null is none
   * @return the copy
   */
  public <T> OptionValues with(String name, Codec<T> codec, T value) {
    Map<Object, Setting> changed = new LinkedHashMap<>(values);
    changed.put(name, new Given<>(value, codec));
    return new OptionValues(defaults, changed);
  }

  /**
   * Reads an option.
   *
   * @param <T> the option's type
   * @param name its name in the module
   * @param codec the codec that it is set with
   * @return its value, or else its default; null is none
   */
  @SuppressWarnings("unchecked")
  public <T> T get(String name, Codec<T> codec) {
    Setting setting = values.get(name);
    return setting == null ? unpack(codec, defaults.apply(name)) : (T) setting.get(codec);
  }

  /**
   * Makes the codec of generated options, and lets calls without a wrapper take them too.
   *
   * @param <T> the generated class
   * @param type the same
   * @param open gives an object's values
   * @param make makes an object from its values
   * @return the codec
   */
  public <T> Codec<T> codec(
      Class<T> type, Function<T, OptionValues> open, Function<OptionValues, T> make) {
    GeneratedTypes.add(type, options -> open.apply(type.cast(options)).pack());
    return Codec.of(options -> options, plain -> make.apply(arrived((Map<?, ?>) plain)));
  }

  private OptionValues arrived(Map<?, ?> plain) {
    Map<Object, Setting> all = new LinkedHashMap<>();
    plain.forEach((name, value) -> all.put(name, new Arrived(value, new AtomicReference<>())));
    return new OptionValues(defaults, all);
  }

  private Map<Object, Object> pack() {
    Map<Object, Object> plain = new LinkedHashMap<>();
    values.forEach((name, setting) -> plain.put(name, setting.pack()));
    return plain;
  }

  private static <T> T unpack(Codec<T> codec, Object plain) {
    return plain == null ? null : codec.unpack(plain);
  }
}
