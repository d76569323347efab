package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.AbiConstants.FERRULE_FIRST_OBJECT;
import static dev.ferrule.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.AbiConstants.FERRULE_INSTANCE;
import static dev.ferrule.AbiConstants.FERRULE_INT;
import static dev.ferrule.AbiConstants.FERRULE_UINT;

import dev.ferrule.spi.ShortEntry;

/**
 * The {@link ShortEntry} of a function that is kept for good. The JIT compiler takes the fields of
 * a constant record as constants, so the tests on {@code tags} cost nothing.
 *
 * @param tags as for {@link Jni#callShort}
 */
record ShortCall(LinkedLibrary library, long function, long viewPositions, long tags)
    implements ShortEntry {
  private static final int PLACES = 4;

  /** The bit that only objects' tags have, in each place. */
  private static final long OBJECTS = 0x01010101L * FERRULE_FIRST_OBJECT;

  static long tagsOf(String kinds) {
    if (kinds.length() > PLACES) {
      throw new IllegalArgumentException("a short call has at most " + PLACES + " arguments");
    }
    long tags = (long) kinds.length() << Byte.SIZE * PLACES;
    for (int i = 0; i < kinds.length(); i++) {
      long tag =
          switch (kinds.charAt(i)) {
            case 'b' -> FERRULE_BOOL;
            case 'i' -> FERRULE_INT;
            case 'u' -> FERRULE_UINT;
            case 'f' -> FERRULE_FLOAT;
            case 'a' -> FERRULE_ARRAY;
            case 'o' -> FERRULE_INSTANCE;
            default -> throw new IllegalArgumentException("an unknown kind in " + kinds);
          };
      tags |= tag << Byte.SIZE * i;
    }
    return tags;
  }

  @Override
  public long call(long a, long b, long c, long d) {
    library.check();
    if ((tags & OBJECTS) != 0) {
      throw new IllegalArgumentException("the function takes objects");
    }
    return Jni.callShort(function, tags, a, b, c, d);
  }

  @Override
  public long call(
      Object objectA,
      Object objectB,
      Object objectC,
      Object objectD,
      long a,
      long b,
      long c,
      long d) {
    library.check();
    Handle first = handle(0, objectA);
    Handle second = handle(1, objectB);
    Handle third = handle(2, objectC);
    Handle fourth = handle(3, objectD);
    if (!(fits(0, first) && fits(1, second) && fits(2, third) && fits(3, fourth))) {
      return callOnStack(objectA, objectB, objectC, objectD, a, b, c, d);
    }
    Frame frame = Frame.open();
    try {
      frame.guards.addAll(first, second, third, fourth);
      return Jni.callShort(
          function, tags, bits(first, a), bits(second, b), bits(third, c), bits(fourth, d));
    } catch (StackOverflowError e) {
      frame.guards.count = 0; // There may be no room for the call below either.
      throw e;
    } finally {
      frame.closeUnused();
    }
  }

  private int tag(int place) {
    return (int) (tags >> Byte.SIZE * place) & 0xFF;
  }

  /** The handle that is the whole of an argument, or null. */
  private Handle handle(int place, Object value) {
    if (tag(place) == FERRULE_ARRAY) {
      return value instanceof NDArray array ? array.whole : null;
    }
    return tag(place) == FERRULE_INSTANCE && value instanceof Instance each ? each.handle : null;
  }

  private boolean fits(int place, Handle handle) {
    return tag(place) < FERRULE_FIRST_OBJECT || handle != null;
  }

  private static long bits(Handle guarded, long scalar) {
    return guarded == null ? scalar : guarded.checkOpen();
  }

  /** Views, heap arrays and nulls need more than a register. */
  private long callOnStack(
      Object objectA,
      Object objectB,
      Object objectC,
      Object objectD,
      long a,
      long b,
      long c,
      long d) {
    try (Frame frame = Frame.open()) {
      frame.allowViews(viewPositions);
      push(frame, 0, objectA, a);
      push(frame, 1, objectB, b);
      push(frame, 2, objectC, c);
      push(frame, 3, objectD, d);
      return ValueReader.scalar(frame, frame.call(function));
    }
  }

  private void push(Frame frame, int place, Object object, long bits) {
    if (tag(place) >= FERRULE_FIRST_OBJECT) {
      ValueWriter.push(frame, object);
    } else if (tag(place) != 0) {
      frame.push(tag(place), 0, bits);
    }
  }
}
