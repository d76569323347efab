package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STREAM;

import dev.ferrule.Callback;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.BaseStream;

/** Java's items as a native stream, whose deleter closes them. */
record HostItems(Items<?> items) implements Callback, Runnable {
  /** What goes through an iterable, an iterator or a stream of Java's, if the value is one. */
  static Optional<HostItems> of(Object source) {
    if (source instanceof Iterator<?> iterator) {
      return Optional.of(new HostItems(Items.of(iterator, iterator, item -> item)));
    } else if (source instanceof BaseStream<?, ?> stream) {
      return Optional.of(new HostItems(Items.of(stream.iterator(), stream, item -> item)));
    }
    return source instanceof Iterable<?> iterable ? of(iterable.iterator()) : Optional.empty();
  }

  void push(Frame frame) {
    frame.check(Jni.function(this, Jni.RUN_AND_DROP, frame.result()));
    frame.moveResult(FERRULE_STREAM, 0);
  }

  @Override
  public Object call(Object... none) {
    return items.hasNext() ? Collections.singletonList(items.next()) : List.of();
  }

  @Override
  public void run() {
    items.close();
  }
}
