// #each primitives
package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.$Type$DataBuffer;

/** A stretch of a store of {@code $type$} elements. */
public final class $Type$Window extends Window<$Boxed$> implements $Type$DataBuffer {
  private final $Type$Store store;

  /** Makes a view of {@code size} elements of a store, from {@code start} on. */
  public $Type$Window($Type$Store store, long start, long size, boolean readOnly) {
    super(store, start, size, readOnly);
    this.store = store;
  }

  @Override
  public $Type$Store store() {
    return store;
  }

  @Override
  public $type$ get$Type$(long index) {
    return store.get(offsetOf(index));
  }

  @Override
  public void set$Type$($type$ value, long index) {
    checkWritable();
    store.set(value, offsetOf(index));
  }

  @Override
  public $Type$DataBuffer slice(long offset, long size) {
    return new $Type$Window(store, offsetOf(offset, size), size, readOnly);
  }

  @Override
  public $Type$DataBuffer readOnly() {
    return new $Type$Window(store, start, size, true);
  }
}
