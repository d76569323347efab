package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_ARRAY_READ_ONLY;
import static dev.ferrule.AbiConstants.FERRULE_ARRAY_VIEW;
import static dev.ferrule.AbiConstants.FERRULE_FIRST_OBJECT;
import static dev.ferrule.AbiConstants.FERRULE_OK;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The native memory of one call in progress: a stack of values, a result slot and scratch space.
 * Until it is closed it also keeps alive what the call uses. Frames are reused, so a call makes no
 * garbage.
 *
 * <pre>{@code
 * try (Frame frame = Frame.open()) {
 *   frame.check(Native.ferrule_array_copy(frame.guard(handle), 0, frame.result()));
 *   return frame.takeObject();
 * }
 * }</pre>
 */
final class Frame implements AutoCloseable {
  // The layout of a ferrule_value.
  private static final int VALUE_SIZE = 16;
  private static final int EXTRA = 4;
  private static final int PAYLOAD = 8;

  private static final int DLTENSOR_SIZE = 48;
  private static final int DEVICE_CPU = 1;

  // The layout of a frame's fixed memory: the result slot, the out-parameter, scratch space.
  private static final int OUT = VALUE_SIZE;
  private static final int SCRATCH = OUT + Long.BYTES;
  private static final int MEMORY_SIZE = 4096;

  private static final int USUAL_VALUES = 64;
  private static final int MOST_VALUES = Integer.MAX_VALUE / VALUE_SIZE;

  final Guards guards = new Guards();
  final DirectCall directCall = new DirectCall(this);

  /** Whether a frame of the pool is in use. It is null in a thread's own frame. */
  final AtomicBoolean lent;

  /** Whether a thread's own frame is in use. */
  boolean busy;

  /** The only thread that may use this frame now. */
  Thread thread;

  private final ByteBuffer memory = allocate(MEMORY_SIZE);
  private final long base = Jni.address(memory);
  private int used = SCRATCH;

  private ByteBuffer stack;
  private long stackBase;
  private int capacity;
  private int size;

  private long[] temporaries = new long[USUAL_VALUES];
  private int temporaryCount;

  /** Bit i is set if the value at position i may be an array view. */
  private long viewPositions;

  Frame(boolean borrowed) {
    lent = borrowed ? new AtomicBoolean(true) : null;
    resize(USUAL_VALUES);
  }

  static Frame open() {
    return Frames.take();
  }

  /** The handle's address, which is valid until this frame closes. Throws if it is closed. */
  long guard(Handle handle) {
    return guards.add(handle);
  }

  /** Releases an owned object when this frame closes, and gives it back. */
  long temporary(long object) {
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
    guards.clear();
    if (busy) {
      busy = false;
    } else {
      thread = null;
      lent.setRelease(false);
    }
  }

  /** Whether this was left open, as a stack overflow can leave it, by a thread that has ended. */
  boolean isAbandoned() {
    Thread user = thread;
    // Read again, since that thread may have given the frame back just before it ended.
    return user != null && !user.isAlive() && thread == user && (busy || lent != null);
  }

  private void tidy() {
    Native.ferrule_value_release(base);
    while (temporaryCount > 0) {
      Native.ferrule_object_release(temporaries[temporaryCount - 1]);
      temporaryCount--;
    }
    if (temporaries.length > USUAL_VALUES) {
      temporaries = new long[USUAL_VALUES];
    }
    if (capacity > USUAL_VALUES) {
      size = 0;
      resize(USUAL_VALUES);
    }
  }

  // The result slot. An object left in it is released on close, but not if it is overwritten.

  long result() {
    return base;
  }

  /** Throws the error in the result slot, if {@code status} says so. Closing releases it. */
  void check(int status) {
    if (status != FERRULE_OK) {
      throw Errors.raise(resultBits());
    }
  }

  int resultTag() {
    return memory.getInt(0);
  }

  int resultExtra() {
    return memory.getInt(EXTRA);
  }

  long resultBits() {
    return memory.getLong(PAYLOAD);
  }

  /** Empties the result slot, and gives the object that it held, which the caller now owns. */
  long takeObject() {
    memory.putLong(0, 0);
    return resultBits();
  }

  /** Moves the result to another slot, whose owner then owns it. */
  void giveResult(long slot) {
    Jni.copy(base, slot, VALUE_SIZE);
    memory.putLong(0, 0);
  }

  // Scratch space, for structs and out-parameters.

  /** The address of eight bytes, for an out-parameter that is read at once. */
  long out() {
    return base + OUT;
  }

  boolean hasScratch(int bytes) {
    return bytes <= MEMORY_SIZE - used;
  }

  /** The address of uninitialised, 8-aligned memory that lasts until this frame closes. */
  long scratch(int bytes) {
    if (!hasScratch(bytes)) {
      throw new AssertionError("a frame has no room for " + bytes + " more bytes");
    }
    long address = base + used;
    used += (bytes + 7) & -8;
    return address;
  }

  int getInt(long address) {
    return memory.getInt((int) (address - base));
  }

  long getLong(long address) {
    return memory.getLong((int) (address - base));
  }

  void putByte(long address, byte value) {
    memory.put((int) (address - base), value);
  }

  void putBytes(long address, byte[] values) {
    memory.put((int) (address - base), values);
  }

  void putInt(long address, int value) {
    memory.putInt((int) (address - base), value);
  }

  void putLong(long address, long value) {
    memory.putLong((int) (address - base), value);
  }

  /** Writes a CPU DLTensor into scratch space, and gives its address. Strides count elements. */
  long tensor(long data, int dtype, long[] shape, long[] strides) {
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

  int size() {
    return size;
  }

  /** The address of the value at a position, until the next push. */
  long address(int position) {
    return stackBase + (long) VALUE_SIZE * position;
  }

  int tag(int position) {
    return stack.getInt(VALUE_SIZE * position);
  }

  int extra(int position) {
    return stack.getInt(VALUE_SIZE * position + EXTRA);
  }

  long bits(int position) {
    return stack.getLong(VALUE_SIZE * position + PAYLOAD);
  }

  void truncate(int newSize) {
    size = newSize;
  }

  void push(int tag, int extra, long bits) {
    if (size == capacity) {
      grow(1);
    }
    int offset = VALUE_SIZE * size++;
    // Every supported platform is little-endian.
    stack.putLong(offset, (long) extra << Integer.SIZE | tag).putLong(offset + PAYLOAD, bits);
  }

  /** Pushes a handle's object, guarded. */
  void push(Handle handle) {
    push(handle.tag, 0, guards.add(handle));
  }

  /** Pushes copies of the values at an address. */
  void pushAll(long values, long count) {
    if (count > capacity - size) {
      grow(count);
    }
    Jni.copy(values, address(size), VALUE_SIZE * count);
    size += (int) count;
  }

  /** Calls a function with the whole stack, and gives its status. */
  int call(long function) {
    return Native.ferrule_function_call(function, stackBase, size, base);
  }

  /** Says which positions may hold array views, as ferrule_function_info does. */
  void allowViews(long positions) {
    viewPositions = positions;
  }

  /** Moves the result to the stack, and gives its position. Its object is released on close. */
  int moveResult() {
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
  void pushView(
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
      guards.add(array);
      push(FERRULE_ARRAY_VIEW, flags, tensor(data, dtype, shape, strides));
    } else {
      check(Native.ferrule_array_view(guard(array), shape, strides, offset, flags, base));
      moveResult();
    }
  }

  private void grow(long more) {
    if (more > MOST_VALUES - size) {
      throw new IllegalArgumentException("a call holds more than " + MOST_VALUES + " values");
    }
    resize((int) Math.min(MOST_VALUES, Math.max(size + more, 2L * capacity)));
  }

  private void resize(int newCapacity) {
    ByteBuffer resized = allocate(VALUE_SIZE * newCapacity);
    if (size > 0) {
      resized.put(0, stack, 0, VALUE_SIZE * size);
    }
    stackBase = Jni.address(resized);
    stack = resized;
    capacity = newCapacity;
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }
}
