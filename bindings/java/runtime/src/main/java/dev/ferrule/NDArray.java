package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_LOAD_MAPPED;

import dev.ferrule.internal.array.ArrayImports;
import dev.ferrule.internal.array.ArrayKind;
import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.array.DTypes;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Types;
import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import dev.ferrule.ndarray.internal.DenseArray;
import dev.ferrule.ndarray.internal.Geometry;
import java.io.InvalidObjectException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serial;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A tensor: an n-dimensional array in native memory, which a module uses without a copy. Its class
 * tells its dtype, and all but {@link TOpaque} are a {@link TypedArray}, whose rules apply.
 *
 * <p>A tensor that a factory or a call returns is an owner, and should be closed. A view, such as a
 * slice, needs no close and keeps its owner from being collected. After a close, a tensor still
 * tells its shape, dtype and device; other uses throw {@link IllegalStateException}.
 *
 * <p>A tensor on the CPU can be serialised. It is restored as a contiguous owner, in no scope.
 */
public abstract sealed class NDArray implements AutoCloseable, Serializable
    permits TBool,
        TInt8,
        TInt16,
        TInt32,
        TInt64,
        TUInt8,
        TUInt16,
        TUInt32,
        TUInt64,
        TFloat16,
        TBFloat16,
        TFloat32,
        TFloat64,
        TComplex64,
        TComplex128,
        TString,
        TOpaque {
  @Serial private static final long serialVersionUID = 1L;

  final transient ArrayView view;

  /** The handle of the native array that this is all of, or null: a call's shortest path. */
  final transient Handle whole;

  NDArray(ArrayView view) {
    this.view = view;
    this.whole = view.whole ? view.memory.handle : null;
  }

  /**
   * {@return a zeroed, contiguous tensor} Each dtype's class has a typed {@code ofShape}.
   *
   * @param dtype the type of the elements
   * @param shape the extents
   */
  public static NDArray zeros(DType dtype, Shape shape) {
    return scoped(ArrayView.allocate(dtype, shape));
  }

  /**
   * {@return a tensor that shares the remaining bytes of a direct buffer, and keeps it alive}
   *
   * @param buffer the memory
   * @param dtype the type of the elements
   * @param shape the extents
   * @throws IllegalArgumentException if the buffer is not direct, is not in the native byte order,
   *     or does not have the size of the shape
   */
  public static NDArray wrap(ByteBuffer buffer, DType dtype, Shape shape) {
    return scoped(ArrayImports.wrap(buffer, buffer.order(), 1, dtype, shape));
  }

  /**
   * Reads a .npy file.
   *
   * @param file its path
   * @return the tensor
   */
  public static NDArray load(Path file) {
    return load(file, 0);
  }

  /**
   * Maps a .npy file into memory, read-only. The file must not shrink while it is mapped.
   *
   * @param file its path
   * @return the tensor
   */
  public static NDArray loadMapped(Path file) {
    return load(file, FERRULE_LOAD_MAPPED);
  }

  private static NDArray load(Path file, int flags) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_array_load(Utf8.terminated(file), flags, frame.result()));
      return adopt(frame.takeObject());
    }
  }

  /** {@return the type of the elements} */
  public final DType dtype() {
    return view.memory.dtype;
  }

  /** {@return where the elements are} */
  public final Device device() {
    return view.memory.device;
  }

  /** {@return the extents of the axes} */
  public final Shape shape() {
    return view.geometry.shape();
  }

  /** {@return the number of axes} */
  public final int rank() {
    return shape().rank();
  }

  /** {@return the number of elements} */
  public final long size() {
    return shape().size();
  }

  /** {@return whether writes are refused} */
  public final boolean isReadOnly() {
    return view.readOnly;
  }

  /** {@return whether the elements are stored side by side, in row-major order} */
  public final boolean isContiguous() {
    return view.geometry.isContiguous();
  }

  /** {@return whether this, or a tensor that it is a view of, is closed} */
  public final boolean isClosed() {
    return view.isClosed();
  }

  /**
   * {@return a view of a sub-array, as {@link TypedArray#get} does}
   *
   * @param coordinates one for each of the first axes
   */
  public NDArray get(long... coordinates) {
    return viewOf(view.geometry.get(coordinates));
  }

  /**
   * {@return a view of a part, as {@link TypedArray#slice} does}
   *
   * @param indices what to take from each axis
   */
  public NDArray slice(Index... indices) {
    return viewOf(view.geometry.slice(indices));
  }

  /**
   * {@return a view with another shape, as {@link TypedArray#reshape} does}
   *
   * @param extents one for each axis
   */
  public NDArray reshape(long... extents) {
    return viewOf(view.geometry.reshape(extents));
  }

  /**
   * {@return a view with its axes in this order, or reversed if none are given}
   *
   * @param axes for each new axis, the old one
   */
  public NDArray transpose(int... axes) {
    return viewOf(view.geometry.transpose(axes));
  }

  /** {@return a view that refuses writes, and that a writable parameter refuses} */
  public NDArray readOnly() {
    return of(view.view(view.geometry, true));
  }

  private NDArray viewOf(Geometry part) {
    return of(view.view(part, view.readOnly));
  }

  /** {@return a new owner of a contiguous, writable copy} */
  public NDArray copy() {
    return copy(0);
  }

  /**
   * {@return a new owner of a contiguous copy in another dtype} In a cast to an integer, integers
   * wrap, floats truncate and saturate, and NaN is 0.
   *
   * @param dtype the type of the copy's elements
   */
  public final NDArray cast(DType dtype) {
    return copy(DTypes.pack(dtype));
  }

  private NDArray copy(int dtype) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_array_copy(view.object(frame), dtype, frame.result()));
      return adopt(frame.takeObject());
    }
  }

  /** {@return a new owner of the same elements, which outlives this tensor and any scope} */
  public NDArray retain() {
    return of(view.retain());
  }

  /**
   * Writes a .npy file, which appears whole or not at all.
   *
   * @param file its path
   */
  public final void save(Path file) {
    try (Frame frame = Frame.open()) {
      byte[] path = Utf8.terminated(file);
      frame.check(Native.ferrule_array_save(view.object(frame), path, frame.result()));
    }
  }

  /**
   * {@return a direct buffer over the elements, in the native byte order} It stays valid after a
   * close: the memory lasts until the buffer is collected.
   *
   * @throws IllegalArgumentException unless this is contiguous, on the CPU, and under 2 GiB
   */
  public final ByteBuffer asByteBuffer() {
    view.checkContiguous();
    long bytes = size() * DTypes.bytes(dtype());
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          bytes + " bytes are too many for a ByteBuffer: take a slice, or call data()");
    }
    ByteBuffer buffer = view.memory.pinBytes(view.geometry.origin(), (int) bytes);
    return view.readOnly ? buffer.asReadOnlyBuffer().order(buffer.order()) : buffer;
  }

  /**
   * Ends this tensor and the views taken from it. It never blocks, and may be called again. The
   * memory is freed when its last owner, call, buffer or export ends.
   */
  @Override
  public final void close() {
    view.close();
  }

  /** Compares as {@link TypedArray} does. A tensor that Java cannot read equals only itself. */
  @Override
  public final boolean equals(Object other) {
    if (this == other || !isReadable()) {
      return this == other;
    }
    try (Frame frame = Frame.open()) {
      if (other instanceof NDArray tensor) {
        return tensor.isReadable()
            && dtype().equals(tensor.dtype())
            && dense(frame).equals(tensor.dense(frame));
      }
      return other instanceof DenseArray<?, ?> && dense(frame).equals(other);
    }
  }

  @Override
  public final int hashCode() {
    if (!isReadable()) {
      return System.identityHashCode(this);
    }
    try (Frame frame = Frame.open()) {
      return dense(frame).hashCode();
    }
  }

  /** Returns the dtype, the shape and the elements, of which a large tensor shows only some. */
  @Override
  public String toString() {
    if (!isReadable()) {
      return dtype().toString() + shape() + (isClosed() ? " closed" : " on " + device());
    }
    try (Frame frame = Frame.open()) {
      return dense(frame).toString(dtype().toString());
    }
  }

  private boolean isReadable() {
    return view.memory.kind != ArrayKind.OPAQUE && view.memory.isOnCpu() && !isClosed();
  }

  /** The elements, for use until the frame closes. No code but ours may be given them. */
  abstract DenseArray<?, ?> dense(Frame frame);

  /** The handle of the tensor that owns this one's memory. */
  final Handle owner() {
    return view.memory.handle;
  }

  /** Takes over a reference to a native array, within the current scope. */
  static NDArray adopt(long array) {
    return scoped(ArrayView.owning(array));
  }

  static NDArray scoped(ArrayView owner) {
    Scope.track(owner.memory.handle);
    return of(owner);
  }

  /** A new wrapper: of the dtype's class, or of the array's own generated class. */
  private static NDArray of(ArrayView view) {
    return Types.specialize(view.whole ? view.memory.type : 0, plain(view));
  }

  /** A new wrapper of the dtype's class. */
  static NDArray plain(ArrayView view) {
    return switch (view.memory.kind) {
      case BOOL -> new TBool(view);
      case INT8 -> new TInt8(view);
      case INT16 -> new TInt16(view);
      case INT32 -> new TInt32(view);
      case INT64 -> new TInt64(view);
      case UINT8 -> new TUInt8(view);
      case UINT16 -> new TUInt16(view);
      case UINT32 -> new TUInt32(view);
      case UINT64 -> new TUInt64(view);
      case FLOAT16 -> new TFloat16(view);
      case BFLOAT16 -> new TBFloat16(view);
      case FLOAT32 -> new TFloat32(view);
      case FLOAT64 -> new TFloat64(view);
      case COMPLEX64 -> new TComplex64(view);
      case COMPLEX128 -> new TComplex128(view);
      case STRING -> new TString(view);
      case OPAQUE -> new TOpaque(view);
    };
  }

  /** {@return what an object stream holds in place of this} */
  @Serial
  final Object writeReplace() {
    return new SerialForm(this);
  }

  /**
   * Refuses a stream that holds this class itself.
   *
   * @param in the stream
   * @throws InvalidObjectException always
   */
  @Serial
  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw SerialForm.required();
  }

  /**
   * Refuses a generated subclass, for which the stream cannot see {@code writeReplace}.
   *
   * @param out the stream
   * @throws NotSerializableException always
   */
  @Serial
  private void writeObject(ObjectOutputStream out) throws NotSerializableException {
    throw new NotSerializableException(
        getClass().getName() + " has data of its own: serialise its elements, from get()");
  }
}
