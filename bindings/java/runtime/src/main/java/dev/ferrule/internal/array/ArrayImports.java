package dev.ferrule.internal.array;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_BORROWED;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_READ_ONLY;

import dev.ferrule.DType;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import dev.ferrule.ndarray.internal.DenseArray;
import dev.ferrule.ndarray.internal.Geometry;
import dev.ferrule.ndarray.internal.Store;
import java.nio.Buffer;
import java.nio.ByteOrder;
import java.util.Locale;

/** Makes tensors from Java's own memory. */
public final class ArrayImports {
  private ArrayImports() {}

  /** Shares the remaining elements of a direct buffer, each of which has {@code unit} bytes. */
  public static ArrayView wrap(Buffer buffer, ByteOrder order, int unit, DType dtype, Shape shape) {
    Buffer own = buffer.slice();
    if (!own.isDirect()) {
      throw new IllegalArgumentException(
          "only a direct buffer can be shared, since the heap moves: copy this one instead");
    }
    if (DTypes.bytes(dtype) == 0 || dtype.code() == DType.STRING.code()) {
      throw new IllegalArgumentException("a buffer cannot hold the elements of " + dtype);
    }
    if (dtype.bits() > Byte.SIZE && order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "the buffer's byte order is " + order + ", but a tensor's is " + ByteOrder.nativeOrder());
    }
    long bytes = (long) own.remaining() * unit;
    if (bytes % DTypes.bytes(dtype) != 0 || bytes / DTypes.bytes(dtype) != shape.size()) {
      throw new IllegalArgumentException(
          dtype.toString() + shape + " does not match the buffer's " + bytes + " remaining bytes");
    }
    int flags = FERRULE_ARRAY_BORROWED | (own.isReadOnly() ? FERRULE_ARRAY_READ_ONLY : 0);
    long[] strides = Geometry.contiguous(shape, 0).strides();
    long array = wrap(Jni.address(own), dtype, shape, strides, flags, own, Jni.DROP);
    return ArrayView.owning(new ArrayMemory(array, false, bytes));
  }

  /** A new native array over memory that {@code owner} stands for until its deleter runs. */
  public static long wrap(
      long address,
      DType dtype,
      Shape shape,
      long[] strides,
      int flags,
      Object owner,
      long deleter) {
    try (Frame frame = Frame.open()) {
      long tensor = frame.tensor(address, DTypes.pack(dtype), shape.toArray(), strides);
      long context = Jni.reference(owner);
      frame.check(Native.ferrule_array_wrap(tensor, flags, 0, context, deleter, frame.result()));
      return frame.takeObject();
    }
  }

  /** A new reference to a copy of a heap array. It is read-only, so no write can be lost. */
  public static long copyOf(TypedArray<?, ?> array) {
    DType dtype = dtypeOf(array);
    ArrayView copy = ArrayView.filled(dtype, array.shape(), target -> write(dense(array), target));
    try (Frame frame = Frame.open()) {
      long object = ArrayView.readOnlyCopy(frame, copy);
      Native.ferrule_object_retain(object);
      return object;
    }
  }

  private static DType dtypeOf(TypedArray<?, ?> array) {
    if (array instanceof ObjectArray<?> objects) {
      for (Object element : objects.scalars()) {
        if (!(element instanceof String)) {
          String got = element == null ? "null" : element.getClass().getName();
          throw new IllegalArgumentException("an ObjectArray argument holds strings, not " + got);
        }
      }
      return DType.STRING;
    }
    String name = dense(array).dtypeName();
    return ArrayKind.valueOf(name.toUpperCase(Locale.ROOT)).dtype;
  }

  @SuppressWarnings("unchecked") // The target has the source's dtype.
  private static <T> void write(DenseArray<T, ?> source, ArrayView target) {
    try (Frame frame = Frame.open()) {
      source.copyTo((Store<T>) target.borrow(frame), target.geometry);
    }
  }

  /** Refuses an array that is not ours, since its code could keep what is only lent to it. */
  public static <A extends TypedArray<?, ?>> A checked(A array) {
    dense(array);
    return array;
  }

  private static DenseArray<?, ?> dense(TypedArray<?, ?> array) {
    if (array instanceof DenseArray<?, ?> dense) {
      return dense;
    }
    throw new IllegalArgumentException(array.getClass().getName() + " is no array of Ferrule's");
  }
}
