package dev.ferrule.internal.marshal;

import dev.ferrule.internal.marshal.Types.Declaration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Names the values of enums, so that they survive being renumbered. */
final class Enums {
  /** Flags of one bit come first, so that one of several is named only for a bit of its own. */
  private static final Comparator<Long> NARROWEST_FIRST =
      Comparator.comparingInt(Long::bitCount).thenComparing(Long::compareUnsigned);

  private Enums() {}

  /** A value's name or, for flags, the set of the names. */
  static Object read(Declaration type, long value) {
    Object named = type.flags() ? flags(type, value) : type.values().get(value);
    if (named == null) {
      throw new IllegalArgumentException(value + " is not a value of " + type.key());
    }
    return named;
  }

  private static Set<String> flags(Declaration type, long value) {
    List<Long> flags = type.values().keySet().stream().sorted(NARROWEST_FIRST).toList();
    Set<String> names = new LinkedHashSet<>();
    long rest = value;
    for (long flag : flags) {
      if ((flag & ~value) == 0 && (flag & rest) != 0) {
        names.add(type.values().get(flag));
        rest &= ~flag;
      }
    }
    return rest == 0 ? names : null;
  }
}
