package dev.ferrule.internal.array;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_BORROWED;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_READ_ONLY;

import dev.ferrule.DType;
import dev.ferrule.Device;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.lifetime.NativeMemory;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.internal.Geometry;
import dev.ferrule.ndarray.internal.Store;
import dev.ferrule.ndarray.internal.Window;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One native array, shared by the wrapper that owns it and that wrapper's views.
 *
 * <p>Java reaches the elements through direct buffers, which nothing can revoke. There are two safe
 * ways to use them. A <em>borrowed</em> store is used only while a frame protects the handle, so a
 * close still frees the memory at once. A <em>pinned</em> store has native references of its own,
 * which end when its buffers are collected: it needs no hazard, but the memory then waits for the
 * collector. Bulk copies always borrow, and single accesses do until there have been many.
 */
public final class ArrayMemory {
  /** JDK 17 truncates a direct buffer above 2 GiB. */
  private static final int PIECE_BYTES = 1 << 30;

  // Host memory that a GPU's driver has pinned.
  private static final int CUDA_HOST = 3;
  private static final int ROCM_HOST = 11;

  private static final int ACCESSES_BEFORE_PINNING = 1000;

  // The layouts of ferrule_array_info and DLTensor.
  private static final int INFO_SIZE = 40;
  private static final int INFO_FLAGS = 4;
  private static final int INFO_TENSOR = 8;
  private static final int INFO_TYPE = 32;
  private static final int TENSOR_SIZE = 48;
  private static final int TENSOR_DEVICE = 8;
  private static final int TENSOR_RANK = 16;
  private static final int TENSOR_DTYPE = 20;
  private static final int TENSOR_SHAPE = 24;
  private static final int TENSOR_STRIDES = 32;

  public final Handle handle;
  public final DType dtype;
  public final ArrayKind kind;
  public final Device device;
  public final boolean readOnly;

  /** The array's class, as a ferrule_type. */
  public final int type;

  /** The native layout. Offsets, here and in views, count from the lowest element. */
  public final Geometry geometry;

  /** Counts the closed views that others were taken from, so that few need ask their ancestors. */
  final AtomicInteger closedViews = new AtomicInteger();

  /** Whether a close must reach the memory's owner at once, which rules out implicit pinning. */
  final boolean prompt;

  private final long data;

  // Races on these only repeat work: a store's fields are final.
  private Store<?> borrowed;
  private int accesses;

  /**
   * Takes over a reference to a native array.
   *
   * @param imported whether its memory is another library's
   * @param lentBytes the size of the direct buffer that it keeps alive, which the meter lacks
   */
  public ArrayMemory(long array, boolean imported, long lentBytes) {
    try (Frame frame = Frame.open()) {
      long info = frame.scratch(INFO_SIZE);
      long tensor = frame.scratch(TENSOR_SIZE);
      frame.putInt(info, INFO_SIZE);
      if (Native.ferrule_array_describe(array, info) == 0) {
        throw new AssertionError("the handle is no array");
      }
      Jni.copy(frame.getLong(info + INFO_TENSOR), tensor, TENSOR_SIZE);
      int flags = frame.getInt(info + INFO_FLAGS);
      readOnly = (flags & FERRULE_ARRAY_READ_ONLY) != 0;
      // Borrowed memory counts as no bytes, so nothing would bring the collection that unpins it.
      prompt = imported || (flags & FERRULE_ARRAY_BORROWED) != 0;
      type = frame.getInt(info + INFO_TYPE);
      data = frame.getLong(tensor);
      device =
          new Device(
              frame.getInt(tensor + TENSOR_DEVICE),
              frame.getInt(tensor + TENSOR_DEVICE + Integer.BYTES));
      dtype = DTypes.unpack(frame.getInt(tensor + TENSOR_DTYPE));
      kind = ArrayKind.of(dtype);
      int rank = frame.getInt(tensor + TENSOR_RANK);
      geometry =
          Geometry.strided(
              Shape.of(longsAt(frame.getLong(tensor + TENSOR_SHAPE), rank)),
              longsAt(frame.getLong(tensor + TENSOR_STRIDES), rank));
    } catch (RuntimeException | Error e) {
      Native.ferrule_object_release(array);
      throw e;
    }
    handle = new Handle(FERRULE_ARRAY, array, lentBytes);
  }

  private static long[] longsAt(long address, int count) {
    long[] values = new long[count];
    Jni.readLongs(address, values);
    return values;
  }

  public boolean isOnCpu() {
    int where = device.type();
    return where == Device.CPU.type() || where == CUDA_HOST || where == ROCM_HOST;
  }

  /** Whether elements have addresses that the CPU can read and that anyone may know. */
  boolean isAddressable() {
    return isOnCpu() && DTypes.bytes(dtype) != 0 && kind != ArrayKind.STRING;
  }

  void checkOnCpu() {
    if (!isOnCpu()) {
      throw new IllegalArgumentException("the array is on " + device + ", and not on the cpu");
    }
  }

  public void checkAddressable() {
    checkOnCpu();
    if (!isAddressable()) {
      throw new IllegalArgumentException("the elements of a " + dtype + " array have no addresses");
    }
  }

  /** The address of an element, if {@link #isAddressable}. */
  public long address(long offset) {
    return data + (offset - geometry.origin()) * DTypes.bytes(dtype);
  }

  /** A store that may be used until the frame closes, and must not escape. */
  public Store<?> borrow(Frame frame) {
    frame.protect(handle);
    Store<?> store = borrowed;
    if (store == null) {
      checkOnCpu();
      if (kind == ArrayKind.OPAQUE) {
        throw new IllegalArgumentException("Java has no type for the elements of " + dtype);
      }
      store = kind == ArrayKind.STRING ? new StringStore(this) : read(pieces());
      borrowed = store;
    }
    return store;
  }

  /** As {@link #borrow}, for one element. */
  Store<?> borrowOnce(Frame frame) {
    Store<?> store = borrow(frame);
    if (!prompt && kind.reader != null && ++accesses >= ACCESSES_BEFORE_PINNING) {
      pin();
    }
    return store;
  }

  /** A store that stays valid by itself. It is the handle's attachment from then on. */
  public Store<?> pin() {
    if (handle.attachment instanceof Store<?> pinned) {
      return pinned;
    }
    checkAddressable();
    ByteBuffer[] pieces = pieces();
    for (ByteBuffer piece : pieces) {
      NativeMemory.releaseWith(piece, Frame.retain(handle));
    }
    Store<?> store = read(pieces);
    handle.attach(store);
    return store;
  }

  /** A buffer over {@code size} bytes from an element on, which stays valid by itself. */
  public ByteBuffer pinBytes(long offset, int size) {
    ByteBuffer buffer = buffer(address(offset), size);
    NativeMemory.releaseWith(buffer, Frame.retain(handle));
    return buffer;
  }

  private Store<?> read(ByteBuffer[] pieces) {
    return Window.of(kind.reader.apply(pieces)).store();
  }

  private ByteBuffer[] pieces() {
    long size = Math.multiplyExact(geometry.end(), DTypes.bytes(dtype));
    ByteBuffer[] pieces = new ByteBuffer[Math.toIntExact((size - 1) / PIECE_BYTES + 1)];
    for (int i = 0; i < pieces.length; i++) {
      long start = (long) i * PIECE_BYTES;
      pieces[i] = buffer(address(0) + start, (int) Math.min(size - start, PIECE_BYTES));
    }
    return pieces;
  }

  private static ByteBuffer buffer(long address, int size) {
    // An empty array may have no address, which JNI does not allow of a buffer.
    ByteBuffer buffer = size == 0 ? ByteBuffer.allocateDirect(0) : Jni.buffer(address, size);
    return buffer.order(ByteOrder.nativeOrder());
  }
}
