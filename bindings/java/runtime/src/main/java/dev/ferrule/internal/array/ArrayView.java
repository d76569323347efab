package dev.ferrule.internal.array;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_READ_ONLY;

import dev.ferrule.DType;
import dev.ferrule.Device;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.internal.Copier;
import dev.ferrule.ndarray.internal.DenseArray;
import dev.ferrule.ndarray.internal.Geometry;
import dev.ferrule.ndarray.internal.Store;
import java.util.function.Consumer;

/**
 * What a tensor is: some of the elements of a native array, and a lifetime.
 *
 * <p>A view exists only in Java, and owns nothing. It becomes a native array just for the length of
 * a call, so closing its owner frees the memory however many views there are.
 */
public final class ArrayView {
  private static final int CLOSED = -1;

  public final ArrayMemory memory;
  public final Geometry geometry;
  public final boolean readOnly;

  /** Whether this is the native array itself, with its class. */
  public final boolean whole;

  /** The view that this was taken from, or null if this owns the handle. */
  private final ArrayView parent;

  private volatile boolean closed;
  private volatile boolean hasViews;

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

  /** Takes over a reference to one of the runtime's arrays. */
  public static ArrayView owning(long array) {
    return owning(new ArrayMemory(array, false, 0));
  }

  /** The owner of all of a native array. */
  public static ArrayView owning(ArrayMemory memory) {
    return new ArrayView(memory, memory.geometry, memory.readOnly, true, null);
  }

  public ArrayView view(Geometry part, boolean readOnly) {
    if (parent != null && !hasViews) {
      hasViews = true; // Before the check, so that a close sees this or is seen by it.
    }
    checkOpen();
    return new ArrayView(memory, part, readOnly, false, this);
  }

  public ArrayView retain() {
    checkOpen();
    ArrayMemory own = new ArrayMemory(Frame.retain(memory.handle), memory.prompt, 0);
    return new ArrayView(own, geometry, readOnly, whole, null);
  }

  public void close() {
    if (parent == null) {
      memory.handle.close();
    } else if (!closed) {
      closed = true;
      if (hasViews) {
        memory.closedViews.updateAndGet(count -> count == Integer.MAX_VALUE ? 0 : count + 1);
      }
    }
  }

  public boolean isClosed() {
    return memory.handle.isClosed() || isCutOff();
  }

  /** Whether this view, or one that it was taken from, is closed. */
  private boolean isCutOff() {
    return parent != null && (closed || memory.closedViews.get() != checkedAt && findClosed());
  }

  private boolean findClosed() {
    int count = memory.closedViews.get();
    for (ArrayView view = this; view != null && view.checkedAt != count; view = view.parent) {
      if (view.closed || view.checkedAt == CLOSED) {
        checkedAt = CLOSED;
        return true;
      }
    }
    checkedAt = count;
    return false;
  }

  public void checkOpen() {
    if (isClosed()) {
      throw new IllegalStateException("the array is closed");
    }
  }

  public void checkWritable() {
    if (readOnly) {
      checkOpen();
      DenseArray.checkWritable(true);
    }
  }

  /** The store that needs no hazard, or null if there is none or this is closed. */
  public Object pinned() {
    return isCutOff() ? null : memory.handle.attachment;
  }

  /** The store, for use until the frame closes. */
  public Store<?> borrow(Frame frame) {
    checkOpen();
    return memory.borrow(frame);
  }

  /** Reads an element of the memory under a hazard. */
  public Object get(long offset) {
    checkOpen();
    try (Frame frame = Frame.open()) {
      return memory.borrowOnce(frame).getObject(offset);
    }
  }

  /** Writes an element of the memory under a hazard. The value must be of the dtype's class. */
  @SuppressWarnings("unchecked")
  public void set(Object value, long offset) {
    checkOpen();
    try (Frame frame = Frame.open()) {
      ((Store<Object>) memory.borrowOnce(frame)).setObject(value, offset);
    }
  }

  public void checkContiguous() {
    checkOpen();
    memory.checkAddressable();
    if (!geometry.isContiguous()) {
      throw new IllegalArgumentException("the array is not contiguous: call copy() first");
    }
  }

  public void checkStrided() {
    if (!geometry.isStrided()) {
      throw new IllegalArgumentException(
          "picked positions have no strides to describe them: call copy() first");
    }
  }

  /** Pushes this as an argument. */
  public void push(Frame frame) {
    if (whole) {
      frame.push(memory.handle);
    } else if (geometry.isStrided()) {
      checkOpen();
      boolean plain = memory.device.type() == Device.CPU.type() && memory.isAddressable();
      long data = plain ? memory.address(memory.geometry.origin() + offset()) : 0;
      frame.pushView(
          memory.handle,
          data,
          DTypes.pack(memory.dtype),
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
  public long object(Frame frame) {
    checkOpen();
    if (!geometry.isStrided()) {
      return readOnlyCopy(frame, gather());
    }
    long array = frame.protect(memory.handle);
    return whole ? array : nativeView(frame, array, geometry, offset(), readOnly);
  }

  /** A new reference to this as a native array, which the caller owns. */
  public long newReference() {
    try (Frame frame = Frame.open()) {
      long array = object(frame);
      Native.ferrule_object_retain(array);
      return array;
    }
  }

  /** Closes a private copy, and gives a read-only native view of it until the frame closes. */
  static long readOnlyCopy(Frame frame, ArrayView copy) {
    try {
      return nativeView(frame, frame.protect(copy.memory.handle), copy.geometry, 0, true);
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
  public static ArrayView allocate(DType dtype, Shape shape) {
    try (Frame frame = Frame.open()) {
      frame.check(
          Native.ferrule_array_create(DTypes.pack(dtype), shape.toArray(), 0, frame.result()));
      return owning(frame.takeObject());
    }
  }

  /** A new array that belongs to no scope, and is closed if {@code fill} throws. */
  public static ArrayView filled(DType dtype, Shape shape, Consumer<ArrayView> fill) {
    ArrayView array = allocate(dtype, shape);
    try {
      fill.accept(array);
      return array;
    } catch (RuntimeException | Error e) {
      array.close();
      throw e;
    }
  }

  private ArrayView gather() {
    memory.checkOnCpu();
    return filled(memory.dtype, geometry.shape(), copy -> copy.assign(this));
  }

  /** Copies another tensor's elements into these, as if they were copied aside first. */
  public void assign(ArrayView source) {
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
