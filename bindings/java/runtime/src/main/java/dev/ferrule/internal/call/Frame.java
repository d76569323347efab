package dev.ferrule.internal.call;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_READ_ONLY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_VIEW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FIRST_OBJECT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_OK;

import dev.ferrule.internal.jni.Calls;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.lifetime.Hazards;
import dev.ferrule.internal.lifetime.NativeMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The native memory of one call in progress: a stack of values, a result slot and scratch space.
 * Until it is closed it also keeps alive what the call uses. Frames are reused, so a call makes no
 * garbage.
 *
 * <pre>{@code
 * try (Frame frame = Frame.open()) {
 *   frame.check(Native.ferrule_array_copy(frame.protect(handle), 0, frame.result()));
 *   return frame.takeObject();
 * }
 * }</pre>
 */
public final class Frame implements AutoCloseable {
  // The layout of a ferrule_value.
  private static final int VALUE_SIZE = 16;
  private static final int EXTRA = 4;
  private static final int PAYLOAD = 8;

  private static final int DLTENSOR_SIZE = 48;
  private static final int DEVICE_CPU = 1;

  // The layout of a frame's fixed memory: the result slot, two out-parameters, scratch space.
  private static final int OUT = VALUE_SIZE;
  private static final int SCRATCH = OUT + 2 * Long.BYTES;
  private static final int MEMORY_SIZE = 4096;

  private static final int USUAL_VALUES = 64;
  private static final int MOST_VALUES = Integer.MAX_VALUE / VALUE_SIZE;

  public final Hazards hazards = new Hazards();

  /** The wrappers' face of this frame, which is reused with it, or null. */
  public Object directCall;

  /** Where its search for a callback's seat begins, apart from other frames'. */
  public int seat = ThreadLocalRandom.current().nextInt();

  /** Whether a frame of the pool is in use. It is null in a thread's own frame. */
  final AtomicBoolean lent;

  /** Whether a thread's own frame is in use. */
  boolean busy;

  private final ByteBuffer memory = allocate(MEMORY_SIZE);
  private final long base = Jni.address(memory);
  private int used = SCRATCH;

  private final ByteBuffer usualStack = allocate(VALUE_SIZE * USUAL_VALUES);

  /** Any but the usual one is freed on close, since the collector would not see its size. */
  private ByteBuffer stack = usualStack;

  private long stackBase = Jni.address(stack);
  private int capacity = USUAL_VALUES;
  private int size;

  private long[] temporaries = new long[USUAL_VALUES];
  private int temporaryCount;

  /** Bit i is set if the value at position i may be an array view. */
  private long viewPositions;

  private boolean stoppable;

  Frame(boolean borrowed) {
    lent = borrowed ? new AtomicBoolean(true) : null;
    NativeMemory.weigh(memory, memory.capacity() + usualStack.capacity());
  }

  public static Frame open() {
    return Frames.take();
  }

  /** A new reference to a handle's object, which the caller owns. Throws if it is closed. */
  public static long retain(Handle handle) {
    try (Frame frame = open()) {
      long object = frame.protect(handle);
      Native.ferrule_object_retain(object);
      return object;
    }
  }

  /** Whether the current thread is the one that may use this. */
  public boolean isMine() {
    return hazards.thread == Thread.currentThread();
  }

  /** The handle's address, which is valid until this frame closes. Throws if it is closed. */
  public long protect(Handle handle) {
    return hazards.add(handle);
  }

  /** Releases an owned object when this frame closes, and gives it back. */
  public long temporary(long object) {
    if (temporaryCount == temporaries.length) {
      temporaries = Arrays.copyOf(temporaries, 2 * temporaryCount);
    }
    temporaries[temporaryCount++] = object;
    return object;
  }

  /** If the stack overflows in here, the frame stays open, for {@link Frames#closeAbandoned}. */
  @Override
  public void close() {
    if (temporaryCount != 0 || resultTag() >= FERRULE_FIRST_OBJECT || capacity > USUAL_VALUES) {
      tidy();
    }
    size = 0;
    used = SCRATCH;
    viewPositions = 0;
    stoppable = false;
    hazards.clear();
    if (busy) {
      busy = false;
    } else {
      hazards.thread = null;
      lent.setRelease(false);
    }
  }

  /** Whether this was left open, as a stack overflow can leave it, by a thread that has ended. */
  public boolean isAbandoned() {
    return hazards.isAbandoned() && (busy || lent != null);
  }

  private void tidy() {
    if (resultTag() >= FERRULE_FIRST_OBJECT) {
      Native.ferrule_value_release(base);
    }
    while (temporaryCount > 0) {
      Calls.release(temporaries[temporaryCount - 1]);
      temporaryCount--;
    }
    if (temporaries.length > USUAL_VALUES) {
      temporaries = new long[USUAL_VALUES];
    }
    if (capacity > USUAL_VALUES) {
      moveStack(usualStack);
    }
  }

  // The result slot. An object left in it is released on close, but not if it is overwritten.

  public long result() {
    return base;
  }

  /** Throws the error in the result slot, if {@code status} says so. Closing releases it. */
  public void check(int status) {
    if (status != FERRULE_OK) {
      throw Errors.raise(resultBits());
    }
  }

  public int resultTag() {
    return memory.getInt(0);
  }

  int resultExtra() {
    return memory.getInt(EXTRA);
  }

  public long resultBits() {
    return memory.getLong(PAYLOAD);
  }

  /** Empties the result slot, and gives the object that it held, which the caller now owns. */
  public long takeObject() {
    memory.putLong(0, 0);
    return resultBits();
  }

  /** Moves the result to another slot, whose owner then owns it. */
  public void giveResult(long slot) {
    Jni.copy(base, slot, VALUE_SIZE);
    memory.putLong(0, 0);
  }

  // Scratch space, for structs and out-parameters.

  /** The address of eight bytes, for an out-parameter that is read at once. */
  public long out() {
    return base + OUT;
  }

  /** As {@link #out}, for a function that has two. */
  public long secondOut() {
    return out() + Long.BYTES;
  }

  boolean hasScratch(int bytes) {
    return bytes <= MEMORY_SIZE - used;
  }

  /** The address of uninitialised, 8-aligned memory that lasts until this frame closes. */
  public long scratch(int bytes) {
    if (!hasScratch(bytes)) {
      throw new AssertionError("a frame has no room for " + bytes + " more bytes");
    }
    long address = base + used;
    used += (bytes + 7) & -8;
    return address;
  }

  public int getInt(long address) {
    return memory.getInt((int) (address - base));
  }

  public long getLong(long address) {
    return memory.getLong((int) (address - base));
  }

  void putBytes(long address, byte[] values) {
    memory.put((int) (address - base), values);
  }

  public void putInt(long address, int value) {
    memory.putInt((int) (address - base), value);
  }

  void putLong(long address, long value) {
    memory.putLong((int) (address - base), value);
  }

  /** Writes a CPU DLTensor into scratch space, and gives its address. Strides count elements. */
  public long tensor(long data, int dtype, long[] shape, long[] strides) {
    int rank = shape.length;
    long tensor = scratch(tensorSize(rank));
    long extents = tensor + DLTENSOR_SIZE;
    long steps = extents + (long) Long.BYTES * rank;
    putLong(tensor, data);
    putInt(tensor + 8, DEVICE_CPU);
    putInt(tensor + 12, 0);
    putInt(tensor + 16, rank);
    putInt(tensor + 20, dtype);
    putLong(tensor + 24, extents);
    putLong(tensor + 32, steps);
    putLong(tensor + 40, 0);
    for (int i = 0; i < rank; i++) {
      putLong(extents + (long) Long.BYTES * i, shape[i]);
      putLong(steps + (long) Long.BYTES * i, strides[i]);
    }
    return tensor;
  }

  private static int tensorSize(int rank) {
    return DLTENSOR_SIZE + 2 * Long.BYTES * rank;
  }

  // The stack of values, which are borrowed. It moves as it grows.

  public int size() {
    return size;
  }

  /** The address of the value at a position, until the next push. */
  public long address(int position) {
    return stackBase + (long) VALUE_SIZE * position;
  }

  public int tag(int position) {
    return stack.getInt(VALUE_SIZE * position);
  }

  public int extra(int position) {
    return stack.getInt(VALUE_SIZE * position + EXTRA);
  }

  public long bits(int position) {
    return stack.getLong(VALUE_SIZE * position + PAYLOAD);
  }

  public void truncate(int newSize) {
    size = newSize;
  }

  public void push(int tag, int extra, long bits) {
    if (size == capacity) {
      grow(1);
    }
    int offset = VALUE_SIZE * size++;
    // Every supported platform is little-endian.
    stack.putLong(offset, (long) extra << Integer.SIZE | tag).putLong(offset + PAYLOAD, bits);
  }

  /** Pushes a handle's object, and protects it. */
  public void push(Handle handle) {
    push(handle.tag, 0, hazards.add(handle));
  }

  /** Pushes copies of the values at an address. */
  public void pushAll(long values, long count) {
    if (count > capacity - size) {
      grow(count);
    }
    Jni.copy(values, address(size), VALUE_SIZE * count);
    size += (int) count;
  }

  /** Calls a function with the whole stack, and gives its status. */
  public int call(long function) {
    return stoppable
        ? Stop.callInterruptibly(this, function, 0)
        : Calls.call(function, stackBase, size, 0, 0, base);
  }

  /** As {@link #call}, where the stack ends with the names of the last {@code named} arguments. */
  public int callNamed(long function, int named) {
    return stoppable
        ? Stop.callInterruptibly(this, function, named)
        : Calls.call(function, stackBase, size - named, address(size - named), named, base);
  }

  int callWithToken(long token, long function, int named) {
    int count = size - named;
    return Jni.callStoppable(token, function, stackBase, count, address(count), named, base);
  }

  /** Says, before any argument is pushed, what kind of function they are for. */
  public void prepare(Traits callee) {
    viewPositions = callee.viewPositions();
    stoppable = callee.needsToken();
  }

  /** Moves the result to the stack, under another tag that its object may have. */
  public void moveResult(int tag, int extra) {
    memory.putInt(0, tag).putInt(EXTRA, extra);
    moveResult();
  }

  /** Moves the result to the stack, and gives its position. Its object is released on close. */
  public int moveResult() {
    int tag = resultTag();
    long bits = resultBits();
    // First, while the slot still owns the object, since this goes deepest and so may fail.
    push(tag, resultExtra(), bits);
    takeObject();
    if (tag >= FERRULE_FIRST_OBJECT) {
      temporary(bits);
    }
    return size - 1;
  }

  /**
   * Pushes a view of an array.
   *
   * @param data the address of the view's first element, or 0 if it is not plain CPU memory
   * @param offset how many elements lie from the array's first element to the view's
   */
  public void pushView(
      Handle array,
      long data,
      int dtype,
      long[] shape,
      long[] strides,
      long offset,
      boolean readOnly) {
    int flags = readOnly ? FERRULE_ARRAY_READ_ONLY : 0;
    boolean allowed = size < Long.SIZE && (viewPositions >>> size & 1) != 0;
    if (allowed && data != 0 && hasScratch(tensorSize(shape.length))) {
      hazards.add(array);
      push(FERRULE_ARRAY_VIEW, flags, tensor(data, dtype, shape, strides));
    } else {
      check(Native.ferrule_array_view(protect(array), shape, strides, offset, flags, base));
      moveResult();
    }
  }

  private void grow(long more) {
    if (more > MOST_VALUES - size) {
      throw new IllegalArgumentException("a call holds more than " + MOST_VALUES + " values");
    }
    int values = (int) Math.min(MOST_VALUES, Math.max(size + more, 2L * capacity));
    ByteBuffer grown = Jni.allocate(VALUE_SIZE * values).order(ByteOrder.nativeOrder());
    moveStack(grown.put(0, stack, 0, VALUE_SIZE * size));
  }

  private void moveStack(ByteBuffer target) {
    long unused = stack == usualStack ? 0 : stackBase;
    int values = target.capacity() / VALUE_SIZE;
    stackBase = Jni.address(target);
    stack = target;
    capacity = values;
    Jni.free(unused);
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }
}
