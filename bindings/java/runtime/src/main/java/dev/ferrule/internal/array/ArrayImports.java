package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_ARRAY_BORROWED;
import static dev.ferrule.AbiConstants.FERRULE_ARRAY_READ_ONLY;

import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import dev.ferrule.ndarray.internal.DenseArray;
import dev.ferrule.ndarray.internal.Geometry;
import java.nio.Buffer;
import java.nio.ByteOrder;
import java.util.Locale;

/** Makes tensors from Java's own memory. */
final class ArrayImports {
  private ArrayImports() {}

  /** Shares the remaining elements of a direct buffer, each of which has {@code unit} bytes. */
  static NDArray wrap(Buffer buffer, ByteOrder order, int unit, DType dtype, Shape shape) {
    Buffer own = buffer.slice();
    if (!own.isDirect()) {
      throw new IllegalArgumentException(
          "only a direct buffer can be shared, since the heap moves: copy this one instead");
    }
    if (dtype.bytes() == 0 || dtype.code() == DType.STRING.code()) {
      throw new IllegalArgumentException("a buffer cannot hold the elements of " + dtype);
    }
    if (dtype.bits() > Byte.SIZE && order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "the buffer's byte order is " + order + ", but a tensor's is " + ByteOrder.nativeOrder());
    }
    long bytes = (long) own.remaining() * unit;
    if (bytes % dtype.bytes() != 0 || bytes / dtype.bytes() != shape.size()) {
      throw new IllegalArgumentException(
          dtype.toString() + shape + " does not match the buffer's " + bytes + " remaining bytes");
    }
    int flags = FERRULE_ARRAY_BORROWED | (own.isReadOnly() ? FERRULE_ARRAY_READ_ONLY : 0);
    long[] strides = Geometry.contiguous(shape, 0).strides();
    return NDArray.adopt(wrap(Jni.address(own), dtype, shape, strides, flags, own, Jni.DROP));
  }

  /** A new native array over memory that {@code owner} stands for until its deleter runs. */
  static long wrap(
      long address,
      DType dtype,
      Shape shape,
      long[] strides,
      int flags,
      Object owner,
      long deleter) {
    try (Frame frame = Frame.open()) {
      long tensor = frame.tensor(address, dtype.pack(), shape.toArray(), strides);
      long context = Jni.reference(owner);
      frame.check(Native.ferrule_array_wrap(tensor, flags, 0, context, deleter, frame.result()));
      return frame.takeObject();
    }
  }

  /** A native copy of an array that is no tensor, with the dtype that its class tells. */
  static ArrayView copyOf(TypedArray<?, ?> array) {
    if (array instanceof ObjectArray<?> objects) {
      for (Object element : objects.scalars()) {
        if (!(element instanceof String)) {
          String got = element == null ? "null" : element.getClass().getName();
          throw new IllegalArgumentException("an ObjectArray argument holds strings, not " + got);
        }
      }
      return copyOf(DType.STRING, array);
    }
    String name = dense(array).dtypeName();
    return copyOf(ArrayKind.valueOf(name.toUpperCase(Locale.ROOT)).dtype, array);
  }

  /** A native copy of an array that has this dtype, in no scope. */
  @SuppressWarnings({"rawtypes", "unchecked"}) // The dtype makes the tensor one of the same type.
  static ArrayView copyOf(DType dtype, TypedArray<?, ?> array) {
    ArrayView copy = ArrayView.allocate(dtype, array.shape());
    try {
      ((TypedArray) copy.wrapper()).set(array);
      return copy;
    } catch (RuntimeException | Error e) {
      copy.close();
      throw e;
    }
  }

  /** Refuses an array that is not ours, since its code could keep what is only lent to it. */
  static <A extends TypedArray<?, ?>> A checked(A array) {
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
