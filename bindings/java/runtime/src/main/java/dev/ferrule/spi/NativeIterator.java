package dev.ferrule.spi;

import dev.ferrule.PackedFunc;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/** Pulls from a function that gives a list of the next items, or an empty one at the end. */
final class NativeIterator<T> implements Iterator<T> {
  private final PackedFunc pull;
  private final Codec<T> item;
  private Iterator<?> pulled = List.of().iterator();

  NativeIterator(PackedFunc pull, Codec<T> item) {
    this.pull = pull;
    this.item = item;
  }

  @Override
  public boolean hasNext() {
    if (!pulled.hasNext() && !pull.isClosed()) {
      pulled = ((List<?>) pull.call()).iterator();
      if (!pulled.hasNext()) {
        pull.close();
      }
    }
    return pulled.hasNext();
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return item.unpack(pulled.next());
  }
}
