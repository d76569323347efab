package dev.ferrule.spi;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;

import dev.ferrule.DType;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Traits;
import dev.ferrule.internal.marshal.AsyncCall;
import dev.ferrule.internal.marshal.Blocks;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The {@link Call} that writes to one frame, and is reused with it. */
final class DirectCall implements Call {
  // A call is out of reach while other code may run, so that one that was kept can do no harm.
  private static final int OUT_OF_REACH = 0;
  private static final int ADDING = 1;
  private static final int SPENT = 2;

  private final Frame frame;
  private long function;
  private int state = OUT_OF_REACH;
  private boolean exact;

  /** What copies the writable primitive arrays back, or null if there are none. */
  private List<Runnable> copiesBack;

  private DirectCall(Frame frame) {
    this.frame = frame;
  }

  /** Starts a call of a function that stays alive until {@link #close}. */
  static Call begin(long function, Traits traits) {
    Frame frame = Frame.open();
    if (frame.directCall == null) {
      frame.directCall = new DirectCall(frame);
    }
    DirectCall call = (DirectCall) frame.directCall;
    frame.prepare(traits);
    call.function = function;
    call.exact = false;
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
  public Call addList(Object array, DType dtype) {
    if (array == null) {
      return addObject(null);
    }
    checkAdding();
    Blocks.pushList(frame, array, dtype);
    return this;
  }

  @Override
  public Call addArray(Object array, DType dtype, boolean writable) {
    if (array == null) {
      return addObject(null);
    }
    checkAdding();
    Runnable copyBack = Blocks.pushArray(frame, array, dtype);
    if (writable) {
      copiesBack = copiesBack == null ? new ArrayList<>() : copiesBack;
      copiesBack.add(copyBack);
    }
    return this;
  }

  @Override
  public Call exact() {
    checkAdding();
    exact = true;
    return this;
  }

  @Override
  public <T> CompletableFuture<T> runAsync(Codec<T> result) {
    checkAdding();
    state = OUT_OF_REACH;
    try {
      return AsyncCall.start(frame, function, 0, exact, result::unpack);
    } finally {
      state = SPENT;
    }
  }

  @Override
  public Object run() {
    checkAdding();
    state = OUT_OF_REACH;
    try {
      return ValueReader.result(frame, call(), exact);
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
      copiesBack = null;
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
      return ValueReader.scalar(frame, call());
    } finally {
      state = SPENT;
    }
  }

  private int call() {
    int status = frame.call(function);
    if (copiesBack != null) {
      copiesBack.forEach(Runnable::run);
    }
    return status;
  }

  private void checkAdding() {
    if (state != ADDING || !frame.isMine()) {
      throw new IllegalStateException("a call runs once, on the thread that began it");
    }
  }
}
