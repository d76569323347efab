package dev.ferrule.internal.call;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION_STOPPABLE;

import dev.ferrule.internal.jni.Native;

/**
 * How a function wants to be called.
 *
 * @param viewPositions bit i is set if argument i may be an array view
 * @param stoppable whether it heeds a token
 * @param polls whether it also asks now and then if its thread has been interrupted
 */
public record Traits(long viewPositions, boolean stoppable, boolean polls) {
  /** Those of a function that takes only owned values, and no token. */
  public static final Traits PLAIN = new Traits(0, false, false);

  // The start of a ferrule_function_info.
  private static final int INFO_SIZE = 16;
  private static final int FLAGS = 4;
  private static final int VIEW_ARGUMENTS = 8;

  public static Traits of(long function) {
    try (Frame frame = Frame.open()) {
      long info = frame.scratch(INFO_SIZE);
      frame.putInt(info, INFO_SIZE);
      if (Native.ferrule_function_describe(function, info) == 0) {
        return PLAIN;
      }
      return new Traits(
          frame.getLong(info + VIEW_ARGUMENTS),
          (frame.getInt(info + FLAGS) & FERRULE_FUNCTION_STOPPABLE) != 0,
          false);
    }
  }

  /** The same for a model's run, which a token would make a tenth slower if it is short. */
  public Traits polling() {
    return new Traits(viewPositions, stoppable, true);
  }

  /** The same for arguments by name, whose positions are not known. */
  public Traits withoutViews() {
    return new Traits(0, stoppable, polls);
  }

  boolean needsToken() {
    return stoppable && (!polls || Thread.currentThread().isInterrupted());
  }
}
