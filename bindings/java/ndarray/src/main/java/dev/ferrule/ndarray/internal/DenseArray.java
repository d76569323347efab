package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.Serial;
import java.util.Objects;

/**
 * A store under a geometry: what every array of this library is.
 *
 * @param <T> the type of an element
 * @param <A> the interface of the dtype
 */
public abstract class DenseArray<T, A extends TypedArray<T, A>> implements TypedArray<T, A> {
  @Serial private static final long serialVersionUID = 1L;

  final transient Geometry geometry;
  private final transient boolean readOnly;

  DenseArray(Geometry geometry, boolean readOnly) {
    this.geometry = geometry;
    this.readOnly = readOnly;
  }

  /** Returns the name of the dtype, which is "object" for any array of objects. */
  public abstract String dtypeName();

  abstract Store<T> store();

  abstract A view(Geometry geometry, boolean readOnly);

  abstract A allocate(Shape shape);

  /** Returns the interface of the dtype. */
  abstract Class<?> type();

  /** Writes the element at an offset of the store. */
  abstract void writeElement(ObjectOutput out, long offset) throws IOException;

  /** Reads the element at an offset of the store. */
  abstract void readElement(ObjectInput in, long offset) throws IOException, ClassNotFoundException;

  /** Returns an element as {@link #toString} shows it. */
  String format(T value) {
    return String.valueOf(value);
  }

  @Override
  public final Shape shape() {
    return geometry.shape();
  }

  @Override
  public final boolean isReadOnly() {
    return readOnly;
  }

  @Override
  public final boolean isContiguous() {
    return geometry.isContiguous();
  }

  @Override
  public final T getObject(long... coordinates) {
    return store().getObject(geometry.offsetOf(coordinates));
  }

  @Override
  public final void setObject(T value, long... coordinates) {
    checkWritable(readOnly);
    store().setObject(value, geometry.offsetOf(coordinates));
  }

  @Override
  public final A get(long... coordinates) {
    return view(geometry.get(coordinates), readOnly);
  }

  @Override
  public final void set(A source, long... coordinates) {
    checkWritable(readOnly);
    TypedArray<T, A> other = Objects.requireNonNull(source, "source");
    if (other instanceof DenseArray<T, A> dense) {
      Copier.copy(dense.store(), dense.geometry, store(), geometry.get(coordinates));
    } else {
      source.copyTo(get(coordinates)); // A tensor comes back with a dense view of itself.
    }
  }

  @Override
  public final A slice(Index... indices) {
    return view(geometry.slice(indices), readOnly);
  }

  @Override
  public final A reshape(long... extents) {
    return view(geometry.reshape(extents), readOnly);
  }

  @Override
  public final A transpose(int... axes) {
    return view(geometry.transpose(axes), readOnly);
  }

  @Override
  public final A readOnly() {
    return view(geometry, true);
  }

  @Override
  public final A copy() {
    A copy = allocate(shape());
    copyTo(copy);
    return copy;
  }

  @Override
  public final void copyTo(A target) {
    target.set(readOnly());
  }

  /** Copies the elements to a part of a store that has their shape. */
  public final void copyTo(Store<T> target, Geometry part) {
    Copier.copy(store(), geometry, target, part);
  }

  @Override
  public final void read(DataBuffer<T> target) {
    Window<T> window = Window.of(target);
    window.checkWritable();
    Copier.copy(store(), geometry, window.store(), window.shaped(shape()));
  }

  @Override
  public final void write(DataBuffer<T> source) {
    checkWritable(readOnly);
    Window<T> window = Window.of(source);
    Copier.copy(window.store(), window.shaped(shape()), store(), geometry);
  }

  @Override
  public final <N> N toNested(Class<N> type) {
    return Nesting.to(type, store(), geometry);
  }

  /** Refuses a write if an array is read-only. */
  public static void checkWritable(boolean readOnly) {
    if (readOnly) {
      throw new UnsupportedOperationException("the array is read-only; a copy() is writable");
    }
  }

  @Override
  public final boolean equals(Object other) {
    if (!(other instanceof DenseArray<?, ?> dense)) {
      // A tensor comes back with a dense view of itself.
      return other instanceof TypedArray<?, ?> && other.equals(this);
    }
    if (getClass() != dense.getClass() || !shape().equals(dense.shape())) {
      return false;
    }
    for (long[] at : shape().coordinates()) {
      if (!Objects.equals(getObject(at), dense.getObject(at))) {
        return false;
      }
    }
    return true;
  }

  @Override
  public final int hashCode() {
    int hash = shape().hashCode();
    for (T value : scalars()) {
      hash = 31 * hash + Objects.hashCode(value);
    }
    return hash;
  }

  /** Returns the dtype, the shape and the elements, of which a large array shows only some. */
  public final String toString(String dtypeName) {
    return Printer.print(dtypeName, shape(), at -> format(getObject(at)));
  }

  @Override
  public final String toString() {
    return toString(dtypeName());
  }

  @Serial
  final Object writeReplace() {
    return new SerialArray(this);
  }

  @Serial
  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("the stream was not written by Ferrule");
  }
}
