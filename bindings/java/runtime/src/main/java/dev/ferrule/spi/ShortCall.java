package dev.ferrule.spi;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FIRST_OBJECT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INSTANCE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Frames;
import dev.ferrule.internal.jni.Calls;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.lifetime.Hazards;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;
import dev.ferrule.internal.marshal.Wrappers;
import dev.ferrule.spi.LinkedLibrary.LinkedEntry;
import java.lang.ref.Reference;

/**
 * The {@link ShortEntry} of a function that is kept for good.
 *
 * <p>The JIT compiler takes the fields of a constant record as constants, so the tests on them cost
 * nothing once a call is inlined. Each number of objects has a method of its own, since one that
 * served them all would be too large for that. The objects stay reachable throughout, since native
 * code may call their overrides.
 *
 * @param plan from {@link Jni#plan}
 * @param count how many parameters there are
 * @param objects how many of them are arrays and instances
 * @param tags a byte for the tag of each parameter
 * @param places a byte for each parameter: which of a call's four places has its argument
 */
record ShortCall(LinkedEntry entry, long plan, int count, int objects, int tags, int places)
    implements ShortEntry {
  private static final int PLACES = 4;
  private static final int IN_ORDER = 0x03020100;

  static ShortCall of(LinkedEntry entry, String kinds) {
    int count = kinds.length();
    if (count > PLACES) {
      throw new IllegalArgumentException("a short call has at most " + PLACES + " arguments");
    }
    int tags = 0;
    int objects = 0;
    for (int i = 0; i < count; i++) {
      tags |= tagOf(kinds.charAt(i)) << Byte.SIZE * i;
      objects += isObject(tags, i) ? 1 : 0;
    }
    int places = 0;
    for (int i = 0, nextObject = 0, nextScalar = objects; i < PLACES; i++) {
      places |= (isObject(tags, i) ? nextObject++ : nextScalar++) << Byte.SIZE * i;
    }
    // A function that could not be linked is never called, and the JNI library may be missing.
    long plan = entry.function() == 0 ? 0 : Jni.plan(entry.function(), count, tags);
    return new ShortCall(entry, plan, count, objects, tags, places);
  }

  private static int tagOf(char kind) {
    return switch (kind) {
      case 'b' -> FERRULE_BOOL;
      case 'i' -> FERRULE_INT;
      case 'u' -> FERRULE_UINT;
      case 'f' -> FERRULE_FLOAT;
      case 'a' -> FERRULE_ARRAY;
      case 'o' -> FERRULE_INSTANCE;
      default -> throw new IllegalArgumentException("no parameter is of the kind " + kind);
    };
  }

  @Override
  public long call(long a, long b, long c, long d) {
    check(0);
    return run(a, b, c, d);
  }

  @Override
  public long call(Object a, long b, long c, long d) {
    check(1);
    Handle first = handle(a);
    Hazards hazards = Frames.forShortCall();
    if (hazards == null || first == null) {
      return callOnStack(a, null, null, null, b, c, d);
    }
    try {
      hazards.beginShortCall(first.id, 0, 0, 0);
      return run(first.checkOpen(), b, c, d);
    } finally {
      hazards.first = 0;
      hazards.runDeferred();
      Reference.reachabilityFence(a);
    }
  }

  @Override
  public long call(Object a, Object b, long c, long d) {
    check(2);
    Handle first = handle(a);
    Handle second = handle(b);
    Hazards hazards = Frames.forShortCall();
    if (hazards == null || first == null || second == null) {
      return callOnStack(a, b, null, null, 0, c, d);
    }
    try {
      hazards.beginShortCall(first.id, second.id, 0, 0);
      return run(first.checkOpen(), second.checkOpen(), c, d);
    } finally {
      hazards.first = 0;
      hazards.runDeferred();
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
    }
  }

  @Override
  public long call(Object a, Object b, Object c, long d) {
    check(3);
    Handle first = handle(a);
    Handle second = handle(b);
    Handle third = handle(c);
    Hazards hazards = Frames.forShortCall();
    if (hazards == null || first == null || second == null || third == null) {
      return callOnStack(a, b, c, null, 0, 0, d);
    }
    try {
      hazards.beginShortCall(first.id, second.id, third.id, 0);
      return run(first.checkOpen(), second.checkOpen(), third.checkOpen(), d);
    } finally {
      hazards.first = 0;
      hazards.runDeferred();
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
      Reference.reachabilityFence(c);
    }
  }

  @Override
  public long call(Object a, Object b, Object c, Object d) {
    check(4);
    Handle first = handle(a);
    Handle second = handle(b);
    Handle third = handle(c);
    Handle fourth = handle(d);
    Hazards hazards = Frames.forShortCall();
    if (hazards == null || first == null || second == null || third == null || fourth == null) {
      return callOnStack(a, b, c, d, 0, 0, 0);
    }
    try {
      hazards.beginShortCall(first.id, second.id, third.id, fourth.id);
      return run(first.checkOpen(), second.checkOpen(), third.checkOpen(), fourth.checkOpen());
    } finally {
      hazards.first = 0;
      hazards.runDeferred();
      Reference.reachabilityFence(a);
      Reference.reachabilityFence(b);
      Reference.reachabilityFence(c);
      Reference.reachabilityFence(d);
    }
  }

  private void check(int given) {
    entry.library().check();
    if (given != objects) {
      throw new IllegalArgumentException("the function takes " + objects + " objects");
    }
  }

  /** The handle that is the whole of an argument, or null. */
  private static Handle handle(Object value) {
    return Wrappers.get().shortHandleOf(value);
  }

  private long run(long a, long b, long c, long d) {
    if (places == IN_ORDER) {
      return Calls.callShort(plan, count, a, b, c, d);
    }
    return Calls.callShort(
        plan,
        count,
        pick(0, a, b, c, d),
        pick(1, a, b, c, d),
        pick(2, a, b, c, d),
        pick(3, a, b, c, d));
  }

  private long pick(int parameter, long a, long b, long c, long d) {
    int place = at(places, parameter);
    return place == 0 ? a : place == 1 ? b : place == 2 ? c : d;
  }

  /** For views, heap arrays and nulls, and for a thread that has no free hazards of its own. */
  private long callOnStack(
      Object objectA, Object objectB, Object objectC, Object objectD, long b, long c, long d) {
    try (Frame frame = Frame.open()) {
      frame.prepare(entry.traits());
      for (int i = 0; i < count; i++) {
        if (isObject(tags, i)) {
          int place = at(places, i);
          ValueWriter.push(
              frame, place == 0 ? objectA : place == 1 ? objectB : place == 2 ? objectC : objectD);
        } else {
          frame.push(at(tags, i), 0, pick(i, 0, b, c, d));
        }
      }
      return ValueReader.scalar(frame, frame.call(entry.function()));
    }
  }

  private static boolean isObject(int tags, int parameter) {
    return at(tags, parameter) >= FERRULE_FIRST_OBJECT;
  }

  private static int at(int bytes, int parameter) {
    return bytes >> Byte.SIZE * parameter & 0xFF;
  }
}
