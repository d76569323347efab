package dev.ferrule;

import dev.ferrule.internal.marshal.Items;
import java.util.Iterator;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Items that are made one at a time, as they are asked for. It can be gone through once, by one
 * thread at a time, and whoever takes an item owns it.
 *
 * <p>Native code's side is freed at the end, after an error, on a close, or else when this is
 * collected. An error is thrown at its place in the sequence, and ends it. If the function that
 * made the stream can be stopped, so can the making of each item.
 *
 * @param <T> the type of the items
 */
public final class FerruleStream<T> implements Iterable<T>, AutoCloseable {
  private final Items<T> items;

  private FerruleStream(Items<T> items) {
    this.items = items;
  }

  /**
   * Makes a stream of Java's own items, for a callback's result or a record's field. A parameter
   * takes any {@code Iterable} as it is.
   *
   * @param <T> the type of the items
   * @param source gives one iterator, which ends with the stream if it is {@code AutoCloseable}
   * @return the stream
   */
  public static <T> FerruleStream<T> of(Iterable<? extends T> source) {
    return new FerruleStream<>(Items.of(source, item -> item));
  }

  /** {@return the one iterator, which goes on from where it was left} */
  @Override
  public Iterator<T> iterator() {
    return items;
  }

  @Override
  public Spliterator<T> spliterator() {
    return Spliterators.spliteratorUnknownSize(items, Spliterator.ORDERED);
  }

  /** {@return the remaining items as a sequential stream; closing that closes this} */
  public Stream<T> stream() {
    return StreamSupport.stream(spliterator(), false).onClose(this::close);
  }

  /** Gives up the remaining items. Asking for one then throws {@link IllegalStateException}. */
  @Override
  public void close() {
    items.close();
  }
}
