package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STREAM;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Traits;
import dev.ferrule.internal.lifetime.Handle;
import java.util.List;
import java.util.NoSuchElementException;

/** Pulls from a native stream: a function that gives a list of the next item, or an empty one. */
final class NativeItems implements Items<Object> {
  private final Traits traits;
  private final Handle handle;
  private final boolean exact;

  /** The item that {@link #hasNext} has pulled, if any. */
  private List<?> pulled = List.of();

  private boolean ended;

  /** Takes over a reference to a stream. */
  NativeItems(long stream, boolean exact) {
    this.traits = Traits.of(stream);
    this.handle = new Handle(FERRULE_STREAM, stream);
    this.exact = exact;
  }

  @Override
  public boolean hasNext() {
    if (pulled.isEmpty() && !ended) {
      try (Frame frame = Frame.open()) {
        frame.prepare(traits);
        pulled = (List<?>) ValueReader.result(frame, frame.call(frame.protect(handle)), exact);
      }
      if (pulled.isEmpty()) {
        ended = true;
        handle.close();
      }
    }
    return !pulled.isEmpty();
  }

  @Override
  public Object next() {
    if (!hasNext()) {
      throw new NoSuchElementException("the stream has ended");
    }
    Object item = pulled.get(0);
    pulled = List.of();
    return item;
  }

  @Override
  public void close() {
    handle.close();
  }
}
