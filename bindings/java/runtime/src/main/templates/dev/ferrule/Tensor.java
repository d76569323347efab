// #each dtypes
package dev.ferrule;

import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.internal.Elements;
import java.io.Serial;
import java.nio.file.Path;
// #if primitive
import dev.ferrule.ndarray.$Dtype$Array;
import dev.ferrule.ndarray.$Type$DataBuffer;
import dev.ferrule.ndarray.internal.$Type$Store;
import dev.ferrule.ndarray.internal.$Type$Window;
import dev.ferrule.ndarray.internal.Dense$Dtype$Array;
// #endif
// #if !primitive
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.internal.DenseObjectArray;
import dev.ferrule.ndarray.internal.Store;
// #endif

/** A tensor of $dtype$, whose elements Java holds in a {@code $type$}. */
public non-sealed class T$Dtype$ extends NDArray implements $Array$ {
  @Serial private static final long serialVersionUID = 1L;

  T$Dtype$(ArrayView view) {
    super(view);
  }

  /**
   * For generated subclasses: makes this another face of {@code array}, with its lifetime.
   *
   * @param array the tensor as the runtime gave it
   */
  protected T$Dtype$(NDArray array) {
    super(array.view);
    if (view.memory.kind != ArrayKind.$DTYPE$) {
      throw new IllegalArgumentException("expected a $dtype$ array, got " + array.dtype());
    }
  }

  /**
   * {@return a contiguous tensor whose elements are zero, false or empty}
   *
   * @param extents one for each axis
   */
  public static T$Dtype$ ofShape(long... extents) {
    return ofShape(Shape.of(extents));
  }

  /**
   * {@return a contiguous tensor whose elements are zero, false or empty}
   *
   * @param shape the extents
   */
  public static T$Dtype$ ofShape(Shape shape) {
    return (T$Dtype$) zeros(DType.$DTYPE$, shape);
  }

  /**
   * {@return a tensor of rank 0}
   *
   * @param value the element
   */
  public static T$Dtype$ scalarOf($type$ value) {
    return copyOf($Arrays$.scalarOf(value));
  }

  /**
   * {@return a tensor of rank 1 with a copy of these values}
   *
   * @param values the elements
   */
  public static T$Dtype$ vectorOf($type$... values) {
    // #if primitive
    T$Dtype$ vector = ofShape(values.length);
    vector.write(values);
    return vector;
    // #endif
    // #if !primitive
    return copyOf(ObjectArray.wrap(DataBuffer.wrap(values), Shape.of(values.length)));
    // #endif
  }

  // #if Wide
  /**
   * {@return a tensor of rank 0 with an unsigned value, as {@link #set$Wide$} takes it}
   *
   * @param value the element
   */
  public static T$Dtype$ scalarOf($wide$ value) {
    return copyOf($Arrays$.scalarOf(value));
  }

  /**
   * {@return a tensor of rank 1 with unsigned values, as {@link #set$Wide$} takes them}
   *
   * @param values the elements
   */
  public static T$Dtype$ vectorOf($wide$... values) {
    return copyOf($Arrays$.vectorOf(values));
  }

  // #endif
  /**
   * {@return a contiguous tensor with a copy of any array of this dtype}
   *
   * @param source what to copy
   */
  public static T$Dtype$ copyOf($Array$ source) {
    return (T$Dtype$) scoped(ArrayImports.copyOf(DType.$DTYPE$, source));
  }

  /**
   * {@return a tensor with a copy of nested Java arrays, such as a {@code $type$[][]}}
   *
   * @param nested the outermost Java array
   * @throws IllegalArgumentException if they are ragged, or hold another type
   */
  public static T$Dtype$ copyOf(Object[] nested) {
    // #if primitive
    return copyOf($Arrays$.copyOf(nested));
    // #endif
    // #if !primitive
    return copyOf(ObjectArray.copyOf($type$.class, nested));
    // #endif
  }

  // #if bytes
  /**
   * {@return a tensor that shares a direct buffer, as {@link NDArray#wrap} does}
   *
   * @param buffer the memory
   * @param shape the extents
   */
  public static T$Dtype$ wrap(java.nio.ByteBuffer buffer, Shape shape) {
    return (T$Dtype$) wrap(buffer, DType.$DTYPE$, shape);
  }

  // #endif
  // #if Nio
  /**
   * {@return a tensor that shares a direct buffer, as {@link NDArray#wrap} does}
   *
   * @param buffer the memory
   * @param shape the extents
   */
  public static T$Dtype$ wrap(java.nio.$Nio$Buffer buffer, Shape shape) {
    DType dtype = DType.$DTYPE$;
    return (T$Dtype$) ArrayImports.wrap(buffer, buffer.order(), dtype.bytes(), dtype, shape);
  }

  // #endif
  /**
   * Reads a .npy file.
   *
   * @param file its path
   * @return the tensor
   * @throws IllegalArgumentException if it holds another dtype
   */
  public static T$Dtype$ load(Path file) {
    return loaded(NDArray.load(file), file);
  }

  /**
   * As {@link #load}, but maps the file as {@link NDArray#loadMapped} does.
   *
   * @param file its path
   * @return the tensor
   */
  public static T$Dtype$ loadMapped(Path file) {
    return loaded(NDArray.loadMapped(file), file);
  }

  private static T$Dtype$ loaded(NDArray array, Path file) {
    if (array instanceof T$Dtype$ tensor) {
      return tensor;
    }
    array.close();
    throw new IllegalArgumentException(file + " holds " + array.dtype() + ", not $dtype$");
  }

  // #if primitive
  @Override
  public final $type$ get$Type$(long... coordinates) {
    long offset = view.geometry.offsetOf(coordinates);
    return view.pinned() instanceof $Type$Store store
        ? store.get(offset)
        : ($Boxed$) view.get(offset);
  }

  @Override
  public final void set$Type$($type$ value, long... coordinates) {
    view.checkWritable();
    long offset = view.geometry.offsetOf(coordinates);
    if (view.pinned() instanceof $Type$Store store) {
      store.set(value, offset);
    } else {
      view.set(value, offset);
    }
  }

  @Override
  public final $Boxed$ getObject(long... coordinates) {
    return get$Type$(coordinates);
  }

  @Override
  public final void setObject($Boxed$ value, long... coordinates) {
    set$Type$(value, coordinates);
  }

  /**
   * {@return a plain array that shares the elements, for a loop over many of them: it is the faster
   * for not checking each time whether this is closed} It stays valid after a close, and the memory
   * lasts until it is collected. As an argument it is copied, like any plain array.
   */
  public final $Array$ asArray() {
    view.checkOpen();
    return new Dense$Dtype$Array(($Type$Store) view.memory.pin(), view.geometry, view.readOnly);
  }

  /**
   * {@return a buffer that shares the elements} It stays valid after a close: the memory lasts
   * until the buffer is collected.
   *
   * @throws IllegalArgumentException unless this is contiguous and on the CPU
   */
  public final $Type$DataBuffer data() {
    view.checkContiguous();
    $Type$Store store = ($Type$Store) view.memory.pin();
    return new $Type$Window(store, view.geometry.origin(), size(), view.readOnly);
  }

  @Override
  final Dense$Dtype$Array dense(Frame frame) {
    return new Dense$Dtype$Array(($Type$Store) view.borrow(frame), view.geometry, view.readOnly);
  }

  // #endif
  // #if !primitive
  @Override
  public final $Boxed$ getObject(long... coordinates) {
    return ($Boxed$) view.get(view.geometry.offsetOf(coordinates));
  }

  @Override
  public final void setObject($Boxed$ value, long... coordinates) {
    view.checkWritable();
    view.set(value, view.geometry.offsetOf(coordinates));
  }

  @Override
  @SuppressWarnings("unchecked") // The dtype decides the store.
  final DenseObjectArray<$Boxed$> dense(Frame frame) {
    return new DenseObjectArray<>(
        (Store<$Boxed$>) view.borrow(frame), view.geometry, view.readOnly);
  }

  // #endif
  @Override
  public final void set($Array$ source, long... coordinates) {
    if (source instanceof NDArray tensor) {
      get(coordinates).view.assign(tensor.view);
    } else {
      try (Frame frame = Frame.open()) {
        dense(frame).set(ArrayImports.checked(source), coordinates);
      }
    }
  }

  @Override
  public final void copyTo($Array$ target) {
    if (target instanceof NDArray tensor) {
      tensor.view.assign(view);
    } else {
      try (Frame frame = Frame.open()) {
        ArrayImports.checked(target).set(dense(frame));
      }
    }
  }

  @Override
  public final void read(DataBuffer<$Boxed$> target) {
    try (Frame frame = Frame.open()) {
      dense(frame).read(target);
    }
  }

  @Override
  public final void write(DataBuffer<$Boxed$> source) {
    try (Frame frame = Frame.open()) {
      dense(frame).write(source);
    }
  }

  @Override
  public final <N> N toNested(Class<N> type) {
    try (Frame frame = Frame.open()) {
      return dense(frame).toNested(type);
    }
  }

  @Override
  public final Iterable<T$Dtype$> elements(int depth) {
    return Elements.at(shape().leading(depth), this::get);
  }

  @Override
  public final T$Dtype$ get(long... coordinates) {
    return (T$Dtype$) super.get(coordinates);
  }

  @Override
  public final T$Dtype$ slice(Index... indices) {
    return (T$Dtype$) super.slice(indices);
  }

  @Override
  public final T$Dtype$ reshape(long... extents) {
    return (T$Dtype$) super.reshape(extents);
  }

  @Override
  public final T$Dtype$ transpose(int... axes) {
    return (T$Dtype$) super.transpose(axes);
  }

  @Override
  public final T$Dtype$ readOnly() {
    return (T$Dtype$) super.readOnly();
  }

  @Override
  public final T$Dtype$ copy() {
    return (T$Dtype$) super.copy();
  }

  @Override
  public T$Dtype$ retain() {
    return (T$Dtype$) super.retain();
  }
}
