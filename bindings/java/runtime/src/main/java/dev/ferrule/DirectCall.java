package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.AbiConstants.FERRULE_INT;
import static dev.ferrule.AbiConstants.FERRULE_UINT;

import dev.ferrule.spi.Call;

/** The {@link Call} that writes to one frame, and is reused with it. */
final class DirectCall implements Call {
  private static final long NOBODY = 0;

  private final Frame frame;
  private long function;

  /**
   * The thread that may add arguments; once it has run the function, the negative of that. It is
   * NOBODY while other code may run, so that a call which was kept or shared can do no harm.
   */
  private long caller = NOBODY;

  DirectCall(Frame frame) {
    this.frame = frame;
  }

  /** Starts a call of a function that stays alive until {@link #close}. */
  Call begin(long function, long viewPositions) {
    this.function = function;
    this.caller = Thread.currentThread().getId();
    frame.allowViews(viewPositions);
    return this;
  }

  @Override
  public Call add(boolean value) {
    return push(FERRULE_BOOL, value ? 1 : 0);
  }

  @Override
  public Call add(long value) {
    return push(FERRULE_INT, value);
  }

  @Override
  public Call addUnsigned(long value) {
    return push(FERRULE_UINT, value);
  }

  @Override
  public Call add(double value) {
    return push(FERRULE_FLOAT, Double.doubleToRawLongBits(value));
  }

  @Override
  public Call addObject(Object value) {
    long thread = checkCaller();
    long next = -thread;
    caller = NOBODY;
    try {
      ValueWriter.push(frame, value);
      next = thread;
      return this;
    } finally {
      caller = next;
    }
  }

  @Override
  public Object run() {
    long thread = checkCaller();
    caller = NOBODY;
    try {
      return ValueReader.result(frame, invoke());
    } finally {
      caller = -thread;
    }
  }

  @Override
  public boolean runForBoolean() {
    return runForBits(FERRULE_BOOL, FERRULE_BOOL) != 0;
  }

  @Override
  public long runForLong() {
    return runForBits(FERRULE_INT, FERRULE_UINT);
  }

  @Override
  public double runForDouble() {
    return Double.longBitsToDouble(runForBits(FERRULE_FLOAT, FERRULE_FLOAT));
  }

  @Override
  public void close() {
    if (Math.abs(caller) == Thread.currentThread().getId()) {
      caller = NOBODY;
      frame.close();
    }
  }

  private Call push(int tag, long bits) {
    checkCaller();
    frame.push(tag, 0, bits);
    return this;
  }

  private long runForBits(int tag, int otherTag) {
    long thread = checkCaller();
    caller = NOBODY;
    try {
      frame.check(invoke());
      int actual = frame.resultTag();
      if (actual != tag && actual != otherTag) {
        throw new IllegalArgumentException("the function's result is of another type");
      }
      return frame.resultBits();
    } finally {
      caller = -thread;
    }
  }

  private int invoke() {
    frame.guards.publish();
    return Native.ferrule_function_call(function, frame.address(0), frame.size(), frame.result());
  }

  private long checkCaller() {
    long thread = Thread.currentThread().getId();
    if (caller != thread) {
      throw new IllegalStateException("a call runs once, on the thread that began it");
    }
    return thread;
  }
}
