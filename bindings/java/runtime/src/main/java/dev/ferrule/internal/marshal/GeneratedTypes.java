package dev.ferrule.internal.marshal;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;

/**
 * Packs the generated records, options and enums that reach a call whose types are not known
 * statically.
 */
public final class GeneratedTypes {
  private static final ClassValue<AtomicReference<UnaryOperator<Object>>> PACKERS =
      new ClassValue<>() {
        @Override
        protected AtomicReference<UnaryOperator<Object>> computeValue(Class<?> type) {
          return new AtomicReference<>();
        }
      };

  private GeneratedTypes() {}

  /** Says how to make plain values of a type. The first way stays. */
  public static void add(Class<?> type, UnaryOperator<Object> pack) {
    PACKERS.get(type).compareAndSet(null, pack);
  }

  /** The plain value of an object of one, or nothing if its type was not added. */
  public static Optional<Object> pack(Object value) {
    return Optional.ofNullable(PACKERS.get(value.getClass()).get()).map(pack -> pack.apply(value));
  }
}
