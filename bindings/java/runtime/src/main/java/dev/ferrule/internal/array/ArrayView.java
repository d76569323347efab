package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.AbiConstants.FERRULE_ARRAY_READ_ONLY;

import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.internal.Copier;
import dev.ferrule.ndarray.internal.DenseArray;
import dev.ferrule.ndarray.internal.Geometry;
import dev.ferrule.ndarray.internal.Store;

/**
 * What an {@link NDArray} is: some of the elements of a native array, and a lifetime.
 *
 * <p>A view exists only in Java, and owns nothing. It becomes a native array just for the length of
 * a call, so closing its owner frees the memory however many views there are.
 */
final class ArrayView {
  private static final int CLOSED = -1;

  final ArrayMemory memory;
  final Geometry geometry;
  final boolean readOnly;

  /** Whether this is the native array itself, with its class. */
  final boolean whole;

  /** The view that this was taken from, or null if this owns the handle. */
  private final ArrayView parent;

  private volatile boolean closed;

  /** The value of {@link ArrayMemory#closedViews} when no ancestor was last found closed. */
  private int checkedAt;

  private ArrayView(
      ArrayMemory memory, Geometry geometry, boolean readOnly, boolean whole, ArrayView parent) {
    this.memory = memory;
    this.geometry = geometry;
    this.readOnly = readOnly;
    this.whole = whole;
    this.parent = parent;
    this.checkedAt = parent == null ? 0 : parent.checkedAt;
  }

  /** The owner of all of a native array. */
  static ArrayView owning(ArrayMemory memory) {
    return new ArrayView(memory, memory.geometry, memory.readOnly, true, null);
  }

  /** A new wrapper: of the dtype's class, or of the array's own generated class. */
  NDArray wrapper() {
    return Types.specialize(whole ? memory.type : 0, memory.kind.wrapper.apply(this));
  }

  ArrayView view(Geometry part, boolean readOnly) {
    checkOpen();
    return new ArrayView(memory, part, readOnly, false, this);
  }

  ArrayView retain() {
    checkOpen();
    ArrayMemory own = new ArrayMemory(memory.handle.retain(), memory.prompt);
    return new ArrayView(own, geometry, readOnly, whole, null);
  }

  void close() {
    if (parent == null) {
      memory.handle.close();
    } else if (!closed) {
      closed = true;
      memory.closedViews.updateAndGet(count -> count == Integer.MAX_VALUE ? 0 : count + 1);
    }
  }

  boolean isClosed() {
    return memory.handle.isClosed() || isCutOff();
  }

  /** Whether this view, or one that it was taken from, is closed. */
  private boolean isCutOff() {
    return parent != null && memory.closedViews.get() != checkedAt && findClosed();
  }

  private boolean findClosed() {
    int count = memory.closedViews.get();
    for (ArrayView view = this; view != null; view = view.parent) {
      if (view.closed) {
        checkedAt = CLOSED;
        return true;
      }
    }
    checkedAt = count;
    return false;
  }

  void checkOpen() {
    if (isClosed()) {
      throw new IllegalStateException("the array is closed");
    }
  }

  void checkWritable() {
    if (readOnly) {
      checkOpen();
      DenseArray.checkWritable(true);
    }
  }

  /** The store that needs no guard, or null if there is none or this is closed. */
  Object pinned() {
    return isCutOff() ? null : memory.handle.attachment;
  }

  /** The store, for use until the frame closes. */
  Store<?> borrow(Frame frame) {
    checkOpen();
    return memory.borrow(frame);
  }

  /** Reads an element of the memory under a guard. */
  Object get(long offset) {
    checkOpen();
    try (Frame frame = Frame.open()) {
      return memory.borrowOnce(frame).getObject(offset);
    }
  }

  /** Writes an element of the memory under a guard. The value must be of the dtype's class. */
  @SuppressWarnings("unchecked")
  void set(Object value, long offset) {
    checkOpen();
    try (Frame frame = Frame.open()) {
      ((Store<Object>) memory.borrowOnce(frame)).setObject(value, offset);
    }
  }

  void checkContiguous() {
    checkOpen();
    memory.checkAddressable();
    if (!geometry.isContiguous()) {
      throw new IllegalArgumentException("the array is not contiguous: call copy() first");
    }
  }

  void checkStrided() {
    if (!geometry.isStrided()) {
      throw new IllegalArgumentException(
          "picked positions have no strides to describe them: call copy() first");
    }
  }

  /** Pushes this as an argument. */
  void push(Frame frame) {
    if (whole) {
      frame.push(memory.handle);
    } else if (geometry.isStrided()) {
      checkOpen();
      boolean plain = memory.device.type() == Device.CPU.type() && memory.isAddressable();
      long data = plain ? memory.address(memory.geometry.origin() + offset()) : 0;
      frame.pushView(
          memory.handle,
          data,
          memory.dtype.pack(),
          geometry.extents(),
          geometry.strides(),
          offset(),
          readOnly);
    } else {
      frame.push(FERRULE_ARRAY, 0, object(frame));
    }
  }

  /**
   * This as a native array, until the frame closes. Picked positions become a copy, which is
   * read-only so that no write to it can be lost.
   */
  long object(Frame frame) {
    checkOpen();
    if (!geometry.isStrided()) {
      return readOnlyCopy(frame, gather());
    }
    long array = frame.guard(memory.handle);
    return whole ? array : nativeView(frame, array, geometry, offset(), readOnly);
  }

  /** Closes a private copy, and gives a read-only native view of it until the frame closes. */
  static long readOnlyCopy(Frame frame, ArrayView copy) {
    try {
      return nativeView(frame, frame.guard(copy.memory.handle), copy.geometry, 0, true);
    } finally {
      copy.close();
    }
  }

  private static long nativeView(
      Frame frame, long array, Geometry part, long offset, boolean readOnly) {
    int flags = readOnly ? FERRULE_ARRAY_READ_ONLY : 0;
    frame.check(
        Native.ferrule_array_view(
            array, part.extents(), part.strides(), offset, flags, frame.result()));
    return frame.temporary(frame.takeObject());
  }

  /** How many elements lie from the native array's first to this one's. */
  private long offset() {
    return geometry.shape().size() == 0 ? 0 : geometry.origin() - memory.geometry.origin();
  }

  /** A new, zeroed array that belongs to no scope. */
  static ArrayView allocate(DType dtype, Shape shape) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_array_create(dtype.pack(), shape.toArray(), 0, frame.result()));
      return owning(new ArrayMemory(frame.takeObject(), false));
    }
  }

  private ArrayView gather() {
    memory.checkOnCpu();
    ArrayView copy = allocate(memory.dtype, geometry.shape());
    try {
      copy.assign(this);
      return copy;
    } catch (RuntimeException | Error e) {
      copy.close();
      throw e;
    }
  }

  /** Copies another tensor's elements into these, as if they were copied aside first. */
  void assign(ArrayView source) {
    checkWritable();
    try (Frame frame = Frame.open()) {
      if (geometry.isStrided() && source.geometry.isStrided()) {
        // Only the runtime knows the addresses, and so whether the two overlap.
        frame.check(
            Native.ferrule_array_assign(object(frame), source.object(frame), frame.result()));
      } else if (!memory.dtype.equals(source.memory.dtype)) {
        throw new IllegalArgumentException(
            "cannot copy " + source.memory.dtype + " into " + memory.dtype);
      } else {
        copy(source.borrow(frame), source.geometry, borrow(frame));
      }
    }
  }

  @SuppressWarnings("unchecked") // The two stores are of one kind.
  private <T> void copy(Store<T> source, Geometry from, Store<?> target) {
    Copier.copy(source, from, (Store<T>) target, geometry);
  }
}
