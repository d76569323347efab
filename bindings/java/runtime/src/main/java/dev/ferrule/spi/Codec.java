package dev.ferrule.spi;

import dev.ferrule.Callback;
import dev.ferrule.FerruleException;
import dev.ferrule.FerruleStream;
import dev.ferrule.PackedFunc;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Traits;
import dev.ferrule.internal.marshal.Callbacks;
import dev.ferrule.internal.marshal.Choice;
import dev.ferrule.internal.marshal.GeneratedTypes;
import dev.ferrule.internal.marshal.Items;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;
import dev.ferrule.internal.marshal.Wrappers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Converts between a wrapper's type and the plain values of a {@link PackedFunc}. It checks
 * nothing, since the runtime checks every argument and result.
 *
 * @param <T> the wrapper's type
 */
public final class Codec<T> {
  /** An int8. */
  public static final Codec<Byte> BYTE = number(Number::byteValue);

  /** An int16. */
  public static final Codec<Short> SHORT = number(Number::shortValue);

  /** An int32, uint8 or uint16. */
  public static final Codec<Integer> INT = number(Number::intValue);

  /** An int64 or uint32. */
  public static final Codec<Long> LONG = number(Number::longValue);

  /** A uint64, as the bits of a long. */
  public static final Codec<Long> UNSIGNED_LONG =
      of(ValueReader::unsigned, value -> ((Number) value).longValue());

  /** A float32. */
  public static final Codec<Float> FLOAT = number(Number::floatValue);

  /** A float64. */
  public static final Codec<Double> DOUBLE = number(Number::doubleValue);

  private static final ClassValue<AtomicReference<Codec<?>>> OF_CLASSES =
      new ClassValue<>() {
        @Override
        protected AtomicReference<Codec<?>> computeValue(Class<?> type) {
          return new AtomicReference<>();
        }
      };

  private final Function<T, Object> pack;
  private final Function<Object, T> unpack;

  private Codec(Function<T, Object> pack, Function<Object, T> unpack) {
    this.pack = pack;
    this.unpack = unpack;
  }

  /**
   * Converts to a plain value.
   *
   * @param value the wrapper's value; null is none
   * @return the plain value
   */
  public Object pack(T value) {
    return value == null ? null : pack.apply(value);
  }

  /**
   * Converts from a plain value.
   *
   * @param value a plain value of this codec's type
   * @return the wrapper's value
   */
  public T unpack(Object value) {
    return unpack.apply(value);
  }

  /**
   * Makes a codec from its two directions.
   *
   * @param <T> the wrapper's type
   * @param pack converts to a plain value
   * @param unpack converts from one
   * @return the codec
   */
  public static <T> Codec<T> of(Function<T, Object> pack, Function<Object, T> unpack) {
    return new Codec<>(pack, unpack);
  }

  /**
   * Makes the codec of a type that is plain already.
   *
   * @param <T> the type
   * @param type its class
   * @return the codec
   */
  public static <T> Codec<T> plain(Class<T> type) {
    return of(value -> value, type::cast);
  }

  /**
   * Finds the codec of another package's class, after {@link Library#require}.
   *
   * @param <T> the generated class
   * @param type the same
   * @return the codec
   */
  public static <T> Codec<T> generated(Class<T> type) {
    return of(value -> value, value -> type.cast(OF_CLASSES.get(type).get().unpack(value)));
  }

  /** Makes the codec of a generated class, from what converts a value that is not of it. */
  static <T> Codec<T> ofClass(Class<T> type, UnaryOperator<Object> convert) {
    Codec<T> codec =
        of(
            value -> value,
            value -> type.cast(type.isInstance(value) ? value : convert.apply(value)));
    OF_CLASSES.get(type).set(codec);
    return codec;
  }

  /**
   * Makes the codec of an optional.
   *
   * @param <T> the item's type
   * @param item the item's codec
   * @return the codec
   */
  public static <T> Codec<Optional<T>> optional(Codec<T> item) {
    return of(
        value -> item.pack(value.orElse(null)),
        value -> Optional.ofNullable(value).map(item::unpack));
  }

  /**
   * Makes the codec of a list.
   *
   * @param <T> the items' type
   * @param item the items' codec
   * @return the codec
   */
  public static <T> Codec<List<T>> list(Codec<T> item) {
    return of(list -> convert(list, item::pack), list -> convert((List<?>) list, item::unpack));
  }

  /**
   * Makes the codec of a set, which keeps its order.
   *
   * @param <T> the items' type
   * @param item the items' codec
   * @return the codec
   */
  public static <T> Codec<Set<T>> set(Codec<T> item) {
    return of(
        set -> convert(set, item::pack),
        set -> new LinkedHashSet<>(convert((Collection<?>) set, item::unpack)));
  }

  /**
   * Makes the codec of flags.
   *
   * @param <T> their enum
   * @param type its class
   * @param flag its codec
   * @return the codec
   */
  public static <T extends Enum<T>> Codec<EnumSet<T>> flags(Class<T> type, Codec<T> flag) {
    return of(
        flags -> flags,
        names -> {
          EnumSet<T> flags = EnumSet.noneOf(type);
          flags.addAll(convert((Collection<?>) names, flag::unpack));
          return flags;
        });
  }

  /**
   * Makes the codec of a stream.
   *
   * @param <T> the items' type
   * @param item the items' codec
   * @return the codec
   */
  public static <T> Codec<FerruleStream<T>> stream(Codec<T> item) {
    return of(
        item::packEach,
        stream -> FerruleStream.of(() -> Items.of((Iterable<?>) stream, item::unpack)));
  }

  /**
   * Converts to a plain stream. A collection is copied now, and anything else as it is pulled.
   *
   * @param items values of this codec's type; null is none
   * @return the plain value
   */
  public Object packEach(Iterable<? extends T> items) {
    if (items instanceof Collection<? extends T> all) {
      return convert(all, this::pack);
    }
    return items == null ? null : Items.of(items, this::pack);
  }

  /**
   * Makes the codec of a variant, for a call or a callback that is {@linkplain #exact exact}.
   *
   * @param <T> the sealed interface
   * @param alternatives each makes one of its records from a plain value, in order
   * @return the codec
   */
  public static <T> Codec<T> variant(List<Function<Object, T>> alternatives) {
    return of(
        value -> value,
        value -> {
          Choice choice = (Choice) value;
          return alternatives.get(choice.position()).apply(choice.item());
        });
  }

  /**
   * Lets calls take one of a variant's records.
   *
   * @param <T> the record
   * @param type its class
   * @param position its place among the alternatives
   * @param pack gives its plain value
   */
  public static <T extends Record> void alternative(
      Class<T> type, int position, Function<T, Object> pack) {
    GeneratedTypes.add(type, value -> new Choice(position, pack.apply(type.cast(value))));
  }

  /**
   * Has a callback get its variants as {@link #variant} takes them, and not just their items.
   *
   * @param callback the code
   * @return what to pass in its place
   */
  public static Callback exact(Callback callback) {
    return new Callbacks.Exact(callback);
  }

  /**
   * Calls a function, whose result has its variants as {@link #variant} takes them.
   *
   * @param function the function
   * @param arguments plain values
   * @return the result
   */
  public static Object callExact(PackedFunc function, Object[] arguments) {
    try (Frame frame = Frame.open()) {
      long callee = frame.protect(Wrappers.get().handleOf(function));
      frame.prepare(Traits.of(callee));
      for (Object argument : arguments) {
        ValueWriter.push(frame, argument);
      }
      return ValueReader.result(frame, frame.call(callee), true);
    }
  }

  /**
   * Makes the codec of a map, which keeps its order.
   *
   * @param <K> the keys' type
   * @param <V> the values' type
   * @param key the keys' codec
   * @param value the values' codec
   * @return the codec
   */
  public static <K, V> Codec<Map<K, V>> map(Codec<K> key, Codec<V> value) {
    return of(
        map -> convert(map, key::pack, value::pack),
        map -> convert((Map<?, ?>) map, key::unpack, value::unpack));
  }

  /**
   * Makes the codec of a tuple, a record or a model's results.
   *
   * @param <T> the type
   * @param split gives its packed fields, in order
   * @param join makes it from them
   * @return the codec
   */
  public static <T> Codec<T> fields(Function<T, Object[]> split, Function<Object[], T> join) {
    return of(
        split::apply,
        value ->
            join.apply(
                (value instanceof Map<?, ?> map ? map.values() : (List<?>) value).toArray()));
  }

  /**
   * Makes the codec of a record, and lets calls without a wrapper take that record too.
   *
   * @param <T> the record
   * @param type its class
   * @param split gives its packed fields, in order
   * @param join makes it from them
   * @return the codec
   */
  public static <T extends Record> Codec<T> record(
      Class<T> type, Function<T, Object[]> split, Function<Object[], T> join) {
    return register(type, fields(split, join));
  }

  /**
   * Makes the codec of an enum, and lets calls without a wrapper take that enum too. It crosses by
   * name, so that it survives being renumbered.
   *
   * @param <T> the enum
   * @param type its class
   * @param names the module's name for each constant, in order
   * @return the codec
   */
  public static <T extends Enum<T>> Codec<T> enumeration(Class<T> type, String... names) {
    List<String> known = List.of(names);
    Map<Object, T> byName = new HashMap<>();
    for (T constant : type.getEnumConstants()) {
      byName.put(known.get(constant.ordinal()), constant);
    }
    Function<Object, T> unpack =
        name -> {
          T constant = byName.get(name);
          if (constant == null) {
            throw new FerruleException(
                type.getName() + " lacks the value " + name + ": generate the wrapper again");
          }
          return constant;
        };
    return register(type, of(constant -> known.get(constant.ordinal()), unpack));
  }

  /**
   * Makes the codec of a functional interface.
   *
   * @param <T> the interface
   * @param export makes Java code callable by native code
   * @param wrap makes a native function callable as the interface
   * @return the codec
   */
  public static <T> Codec<T> function(Function<T, Callback> export, Function<PackedFunc, T> wrap) {
    return of(export::apply, value -> wrap.apply((PackedFunc) value));
  }

  private static <T> Codec<T> register(Class<T> type, Codec<T> codec) {
    GeneratedTypes.add(type, value -> codec.pack(type.cast(value)));
    return codec;
  }

  private static <T> Codec<T> number(Function<Number, T> narrow) {
    return of(value -> value, value -> narrow.apply((Number) value));
  }

  private static <A, B> List<B> convert(Collection<? extends A> list, Function<A, B> item) {
    List<B> converted = new ArrayList<>(list.size());
    list.forEach(each -> converted.add(item.apply(each)));
    return converted;
  }

  private static <A, B, K, V> Map<K, V> convert(
      Map<? extends A, ? extends B> map, Function<A, K> key, Function<B, V> value) {
    Map<K, V> converted = new LinkedHashMap<>();
    map.forEach((k, v) -> converted.put(key.apply(k), value.apply(v)));
    return converted;
  }
}
