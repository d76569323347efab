// #each primitives
package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.$Type$Store;
import dev.ferrule.ndarray.internal.$Type$Window;

/** A buffer of {@code $type$} elements with 64-bit indices. */
public sealed interface $Type$DataBuffer extends DataBuffer<$Boxed$> permits $Type$Window {
  /**
   * {@return a zeroed buffer on the heap} It may be longer than a Java array can be.
   *
   * @param size the number of elements
   */
  static $Type$DataBuffer allocate(long size) {
    return new $Type$Window($Type$Store.allocate(size), 0, size, false);
  }

  /**
   * {@return a buffer that shares the elements of an array}
   *
   * @param array the memory
   */
  static $Type$DataBuffer wrap($type$[] array) {
    return new $Type$Window($Type$Store.of(array), 0, array.length, false);
  }

  // #if nio
  /**
   * {@return a zeroed buffer in native memory, which the garbage collector frees} It counts towards
   * {@code -XX:MaxDirectMemorySize}.
   *
   * @param size the number of elements
   */
  static $Type$DataBuffer allocateDirect(long size) {
    return new $Type$Window($Type$Store.allocateDirect(size), 0, size, false);
  }

  /**
   * {@return a buffer that shares the remaining elements of an NIO buffer}
   *
   * @param buffer the memory
   */
  static $Type$DataBuffer wrap(java.nio.$Type$Buffer buffer) {
    java.nio.$Type$Buffer own = buffer.slice();
    return new $Type$Window($Type$Store.of(own), 0, own.remaining(), own.isReadOnly());
  }

  /**
   * {@return a buffer that shares the remaining bytes of NIO buffers, each read in its own byte
   * order} Several pieces, such as those of a mapped file, make one buffer of any size.
   *
   * @param pieces the memory, in order
   * @throws IllegalArgumentException unless all pieces but the last have one size that is a power
   *     of two, the last is no larger, and each holds whole elements
   */
  static $Type$DataBuffer wrapBytes(java.nio.ByteBuffer... pieces) {
    return $Type$Store.windowOver(pieces);
  }

  // #endif
  /**
   * {@return an element}
   *
   * @param index its position
   */
  $type$ get$Type$(long index);

  /**
   * Sets an element.
   *
   * @param value the element
   * @param index its position
   */
  void set$Type$($type$ value, long index);

  /**
   * Copies {@code length} elements, from {@code index} on, to an array at {@code offset}.
   *
   * @param index the position in this buffer
   * @param target where to copy them
   * @param offset the position in the array
   * @param length how many
   */
  default void read(long index, $type$[] target, int offset, int length) {
    slice(index, length).copyTo(wrap(target).slice(offset, length));
  }

  /**
   * Sets {@code length} elements, from {@code index} on, from an array at {@code offset}.
   *
   * @param index the position in this buffer
   * @param source what to copy
   * @param offset the position in the array
   * @param length how many
   */
  default void write(long index, $type$[] source, int offset, int length) {
    wrap(source).slice(offset, length).copyTo(slice(index, length));
  }

  @Override
  $Type$DataBuffer slice(long offset, long size);

  @Override
  $Type$DataBuffer readOnly();
}
