package dev.ferrule.spi;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;

/** The {@link Call} that writes to one frame, and is reused with it. */
final class DirectCall implements Call {
  // A call is out of reach while other code may run, so that one that was kept can do no harm.
  private static final int OUT_OF_REACH = 0;
  private static final int ADDING = 1;
  private static final int SPENT = 2;

  private final Frame frame;
  private long function;
  private int state = OUT_OF_REACH;

  private DirectCall(Frame frame) {
    this.frame = frame;
  }

  /** Starts a call of a function that stays alive until {@link #close}. */
  static Call begin(long function, long viewPositions) {
    Frame frame = Frame.open();
    if (frame.directCall == null) {
      frame.directCall = new DirectCall(frame);
    }
    DirectCall call = (DirectCall) frame.directCall;
    frame.allowViews(viewPositions);
    call.function = function;
    call.state = ADDING;
    return call;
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
    checkAdding();
    int next = SPENT;
    state = OUT_OF_REACH;
    try {
      ValueWriter.push(frame, value);
      next = ADDING;
      return this;
    } finally {
      state = next;
    }
  }

  @Override
  public Object run() {
    checkAdding();
    state = OUT_OF_REACH;
    try {
      return ValueReader.result(frame, frame.call(function));
    } finally {
      state = SPENT;
    }
  }

  @Override
  public boolean runForBoolean() {
    return runForBits() != 0;
  }

  @Override
  public long runForLong() {
    return runForBits();
  }

  @Override
  public double runForDouble() {
    return Double.longBitsToDouble(runForBits());
  }

  @Override
  public void close() {
    if (state != OUT_OF_REACH && frame.isMine()) {
      state = OUT_OF_REACH;
      frame.close();
    }
  }

  private Call push(int tag, long bits) {
    checkAdding();
    frame.push(tag, 0, bits);
    return this;
  }

  private long runForBits() {
    checkAdding();
    state = OUT_OF_REACH;
    try {
      return ValueReader.scalar(frame, frame.call(function));
    } finally {
      state = SPENT;
    }
  }

  private void checkAdding() {
    if (state != ADDING || !frame.isMine()) {
      throw new IllegalStateException("a call runs once, on the thread that began it");
    }
  }
}
