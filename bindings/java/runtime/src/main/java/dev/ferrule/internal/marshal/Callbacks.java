package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FIRST_OBJECT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;

import dev.ferrule.Callback;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Stop;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Both ends of a {@link Callback}'s native function. Up to two scalars, and most scalar results,
 * cross in the call from jni.cpp itself, and so need no frame and no call back into it.
 */
public final class Callbacks {
  /** A callback that gets each variant as a {@link Choice}. */
  public record Exact(Callback code) implements Callback {
    @Override
    public Object call(Object... arguments) throws Exception {
      return code.call(arguments);
    }
  }

  /**
   * An answer is the bits of a double, unless it starts with this, as only a rare NaN does. Then it
   * ends with a tag and has a small integer before that, or has neither and leaves the slot as it
   * is.
   */
  private static final long MARK = 0xFFFFL << 48;

  private static final int TAG_BITS = 4;
  private static final long LARGEST_SMALL = ~MARK >> TAG_BITS + 1;

  /**
   * Where jni.cpp finds a function's callback, until its deleter empties the seat. That takes a
   * fraction of the time of a global reference, and no lock; one is used only if the seats are
   * taken.
   */
  private static final Object[] SEATS = new Object[4096];

  private static final VarHandle SEAT = MethodHandles.arrayElementVarHandle(Object[].class);
  private static final int SEATS_TRIED = 4;

  private Callbacks() {}

  /** Leaves a function that owns {@code callback} in the frame's result slot. */
  public static void create(Frame frame, Callback callback) {
    for (int i = 0; i < SEATS_TRIED; i++, frame.seat++) {
      int seat = frame.seat & SEATS.length - 1;
      if (SEATS[seat] == null && SEAT.compareAndSet(SEATS, seat, null, (Object) callback)) {
        frame.check(Jni.seatedFunction(seat, frame.result()));
        return;
      }
    }
    frame.check(Jni.function(callback, Jni.DROP, frame.result()));
  }

  /** As {@link #dispatch}, where the upper half of {@code form} is the callback's seat. */
  static long dispatchSeated(long form, long first, long second, long slot) throws Exception {
    return dispatch(SEATS[(int) (form >>> Integer.SIZE)], (int) form, first, second, slot);
  }

  /**
   * Called from jni.cpp, which turns whatever this throws into an error.
   *
   * @param form the number of arguments, which lie at {@code first}; or, if they are {@code first}
   *     and {@code second} themselves, the complement of a byte for that and one for each tag
   */
  static long dispatch(Object target, int form, long first, long second, long slot)
      throws Exception {
    Callback callback = (Callback) target;
    try {
      // No frame is open meanwhile, so that the callback's own calls can reuse this thread's.
      Object[] arguments =
          form < 0 ? scalars(~form, first, second) : read(first, form, callback instanceof Exact);
      return answer(callback.call(arguments), slot);
    } finally {
      Stop.resume();
    }
  }

  private static Object[] scalars(int form, long first, long second) {
    Object[] arguments = new Object[form & 0xFF];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] =
          ValueReader.simple(form >> Byte.SIZE * (i + 1) & 0xFF, i == 0 ? first : second);
    }
    return arguments;
  }

  private static Object[] read(long values, int count, boolean exact) {
    Object[] arguments = new Object[count];
    try (Frame frame = Frame.open()) {
      frame.pushAll(values, count);
      for (int i = 0; i < count; i++) {
        arguments[i] =
            frame.tag(i) < FERRULE_FIRST_OBJECT
                ? ValueReader.read(frame, i, exact)
                : readInNoScope(frame, i, exact);
      }
    }
    return arguments;
  }

  /** The callback may keep its arrays, so the scope that its caller is in must not have them. */
  private static Object readInNoScope(Frame frame, int position, boolean exact) {
    return Wrappers.get().inNoScope(() -> ValueReader.read(frame, position, exact));
  }

  private static long answer(Object result, long slot) {
    if (result instanceof Long || result instanceof Integer) {
      long integer = ((Number) result).longValue();
      if (-LARGEST_SMALL <= integer && integer <= LARGEST_SMALL) {
        return MARK | integer << TAG_BITS | FERRULE_INT;
      }
    } else if (result instanceof Double || result instanceof Float) {
      long bits = Double.doubleToRawLongBits(((Number) result).doubleValue());
      if ((bits & MARK) != MARK) {
        return bits;
      }
    } else if (result instanceof Boolean flag) {
      return MARK | (flag ? 1 : 0) << TAG_BITS | FERRULE_BOOL;
    }
    if (result != null) {
      store(result, slot);
    }
    return MARK;
  }

  private static void store(Object result, long slot) {
    try (Frame frame = Frame.open()) {
      ValueWriter.push(frame, result);
      frame.check(Native.ferrule_value_retain(frame.address(0), frame.result()));
      frame.giveResult(slot);
    }
  }
}
