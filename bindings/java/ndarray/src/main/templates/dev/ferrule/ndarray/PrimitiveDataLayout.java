// #each primitives
package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.$Type$Store;
import dev.ferrule.ndarray.internal.$Type$Window;
import dev.ferrule.ndarray.internal.Window;

/**
 * Presents the elements of a buffer as {@code $type$} values, with no boxing.
 *
 * @param <S> the buffer that stores the values
 */
public interface $Type$DataLayout<S extends DataBuffer<?>> extends DataLayout<S, $Boxed$> {
  /**
   * {@return the value that is stored from {@code index} on}
   *
   * @param stored the buffer that stores the values
   * @param index the position of its first stored element
   */
  $type$ read$Type$(S stored, long index);

  /**
   * Stores a value from {@code index} on.
   *
   * @param stored the buffer that stores the values
   * @param value the value
   * @param index the position of its first stored element
   */
  void write$Type$(S stored, $type$ value, long index);

  @Override
  default $Boxed$ readObject(S stored, long index) {
    return read$Type$(stored, index);
  }

  @Override
  default void writeObject(S stored, $Boxed$ value, long index) {
    write$Type$(stored, value, index);
  }

  @Override
  default $Type$DataBuffer applyTo(S stored) {
    long size = Window.valuesIn(stored, width());
    return new $Type$Window($Type$Store.of(this, stored), 0, size, stored.isReadOnly());
  }
}
