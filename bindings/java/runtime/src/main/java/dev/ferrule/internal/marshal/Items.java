package dev.ferrule.internal.marshal;

import dev.ferrule.FerruleException;
import dev.ferrule.internal.jni.AbiConstants;
import java.util.Iterator;
import java.util.function.Function;

/** The rest of a stream, whichever side makes it. */
public interface Items<T> extends Iterator<T>, AutoCloseable {
  @Override
  void close();

  /** Converts each item as it is pulled. Closing that closes {@code owner}, if it can be closed. */
  static <A, B> Items<B> of(Iterator<A> source, Object owner, Function<? super A, B> convert) {
    return new Items<>() {
      @Override
      public boolean hasNext() {
        return source.hasNext();
      }

      @Override
      public B next() {
        return convert.apply(source.next());
      }

      @Override
      public void close() {
        try {
          if (owner instanceof AutoCloseable resource) {
            resource.close();
          }
        } catch (RuntimeException e) {
          throw e;
        } catch (Exception e) {
          throw new FerruleException(AbiConstants.FERRULE_KIND_RUNTIME, "cannot close a stream", e);
        }
      }
    };
  }

  /** Goes through an iterable once. Closing that closes its iterator, if it can be closed. */
  static <A, B> Items<B> of(Iterable<A> source, Function<? super A, B> convert) {
    Iterator<A> iterator = source.iterator();
    return of(iterator, iterator, convert);
  }
}
