package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.DataLayout;

/**
 * A store of objects.
 *
 * @param <T> the type of an element
 */
public abstract class ObjectStore<T> extends Store<T> {
  private ObjectStore(Object memory) {
    super(memory);
  }

  /** For a store of the runtime's, whose elements are in native memory. */
  protected ObjectStore() {
    super(Unknown.DIRECT);
  }

  /** Returns a store of nulls. */
  public static <T> Store<T> allocate(long size) {
    @SuppressWarnings("unchecked") // The array never leaves the store.
    T[] array = (T[]) new Object[arrayLength(size)];
    return of(array);
  }

  /** Returns a store over an array. */
  public static <T> Store<T> of(T[] array) {
    return new ObjectStore<>(array) {
      @Override
      public T getObject(long offset) {
        return array[(int) offset];
      }

      @Override
      public void setObject(T value, long offset) {
        array[(int) offset] = value;
      }
    };
  }

  /** Returns a store that presents a buffer through a layout. */
  public static <S extends DataBuffer<?>, T> Store<T> of(DataLayout<S, T> layout, S stored) {
    int width = layout.width();
    return new ObjectStore<>(Window.of((DataBuffer<?>) stored).store().memory) {
      @Override
      public T getObject(long offset) {
        return layout.readObject(stored, offset * width);
      }

      @Override
      public void setObject(T value, long offset) {
        layout.writeObject(stored, value, offset * width);
      }
    };
  }
}
