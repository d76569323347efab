package dev.ferrule;

import dev.ferrule.internal.array.ArrayImports;
import dev.ferrule.internal.array.ArrayMemory;
import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.marshal.Builtins;
import dev.ferrule.ndarray.Shape;
import java.util.Objects;

/**
 * Exchanges tensors with other native libraries, by address. Nothing can check an address, so a
 * wrong one can crash the process. No other class of Ferrule's takes or gives one.
 *
 * <p>A tensor from here hands its memory back as soon as it is closed. The price is a check on each
 * access to a single element. Bulk copies are as fast as ever, and so is {@code asArray()}, which
 * keeps the memory until it is collected.
 */
public final class UnsafeArrays {
  private UnsafeArrays() {}

  /**
   * {@return a tensor over another library's memory}
   *
   * @param address where the element at coordinates 0, 0... is
   * @param dtype the type of the elements
   * @param shape the extents
   * @param strides the elements, not bytes, from one position to the next on each axis
   * @param release gives the memory back. It runs exactly once: at once if this fails, else on any
   *     thread when the memory's last use ends. What it throws is ignored.
   */
  public static NDArray wrap(
      long address, DType dtype, Shape shape, long[] strides, Runnable release) {
    Objects.requireNonNull(release, "release");
    try {
      Objects.requireNonNull(dtype, "dtype");
      if (strides.length != shape.rank()) {
        throw new IllegalArgumentException(strides.length + " strides do not fit shape " + shape);
      }
    } catch (RuntimeException e) {
      release.run();
      throw e;
    }
    return adopt(ArrayImports.wrap(address, dtype, shape, strides, 0, release, Jni.RUN_AND_DROP));
  }

  /**
   * {@return a tensor that owns a {@code DLManagedTensorVersioned}} The struct's deleter runs
   * exactly once, even if this fails.
   *
   * @param managedTensor the address of the struct
   */
  public static NDArray fromDLPack(long managedTensor) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_array_from_dlpack(managedTensor, frame.result()));
      return adopt(frame.takeObject());
    }
  }

  /**
   * {@return a new {@code DLManagedTensorVersioned} that shares a tensor's elements and outlives
   * its close} Whoever takes it must call its deleter once.
   *
   * @param array the tensor
   * @throws IllegalArgumentException for strings, and for a view of picked positions
   */
  public static long toDLPack(NDArray array) {
    array.view.checkStrided();
    try (Frame frame = Frame.open()) {
      long exported = frame.scratch(Long.BYTES);
      frame.check(
          Native.ferrule_array_to_dlpack(array.view.object(frame), exported, frame.result()));
      return frame.getLong(exported);
    }
  }

  /**
   * {@return a new owner of a device tensor's elements, which tells the functions that it is passed
   * to which stream, such as a {@code cudaStream_t}, the caller works on}
   *
   * @param array the tensor
   * @param stream the stream's handle
   */
  public static NDArray withStream(NDArray array, long stream) {
    array.view.checkStrided();
    return (NDArray) Builtins.call("ferrule.with_stream", array, stream);
  }

  /**
   * {@return the address of a CPU tensor's first element, which is valid while it is open}
   *
   * @param array the tensor
   */
  public static long address(NDArray array) {
    ArrayView view = array.view;
    view.checkOpen();
    view.checkStrided();
    view.memory.checkAddressable();
    return view.memory.address(view.geometry.origin());
  }

  private static NDArray adopt(long array) {
    return NDArray.scoped(ArrayView.owning(new ArrayMemory(array, true, 0)));
  }
}
