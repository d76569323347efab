package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_LIST;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Stop;
import dev.ferrule.internal.call.Workers;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * An ordinary call on a worker. Whoever else completes it, as a time-out does, stops the call. That
 * comes before the dependent stages run, since they may need a guard that the call holds.
 */
public final class AsyncCall<T> extends CompletableFuture<T> {
  /** A native list of the arguments, their names and the function. */
  private final Handle retained;

  private final int named;
  private final boolean exact;
  private final Function<Object, T> convert;
  private final Stop stop = new Stop();

  /** Whether the outcome is another's to give. */
  private volatile boolean abandoned;

  private AsyncCall(Handle retained, int named, boolean exact, Function<Object, T> convert) {
    this.retained = retained;
    this.named = named;
    this.exact = exact;
    this.convert = convert;
  }

  /** Begins a call with the values of a frame, which must hold no array view. */
  public static <T> CompletableFuture<T> start(
      Frame frame, long function, int named, boolean exact, Function<Object, T> convert) {
    frame.push(FERRULE_FUNCTION, 0, function);
    frame.check(Native.ferrule_list_create(frame.address(0), frame.size(), frame.result()));
    Handle retained = new Handle(FERRULE_LIST, frame.takeObject());
    AsyncCall<T> call = new AsyncCall<>(retained, named, exact, convert);
    try {
      Workers.current().execute(call::work);
    } catch (RuntimeException | Error refused) {
      retained.close();
      throw refused;
    }
    return call;
  }

  /** Begins a call with some arguments in order, and the rest by name. */
  public static <T> CompletableFuture<T> start(
      Handle function, List<?> leading, Map<String, ?> named, Function<Object, T> convert) {
    try (Frame frame = Frame.open()) {
      long callee = frame.protect(function);
      return start(frame, callee, ValueWriter.pushNamed(frame, leading, named), false, convert);
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    abandon();
    return super.cancel(mayInterruptIfRunning);
  }

  @Override
  public boolean complete(T value) {
    abandon();
    return super.complete(value);
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    Objects.requireNonNull(failure, "failure");
    abandon();
    return super.completeExceptionally(failure);
  }

  private void abandon() {
    abandoned = true;
    stop.request();
    retained.close();
  }

  private void work() {
    Object result = null;
    try {
      result = Wrappers.get().inNoScope(this::call);
      if (!abandoned && super.complete(convert.apply(result))) {
        return;
      }
    } catch (Throwable failure) { // A callback's may be a checked one.
      if (!abandoned) {
        super.completeExceptionally(failure);
      }
    }
    Resources.in(result).forEach(Runnable::run);
  }

  private Object call() {
    try (Frame frame = Frame.open()) {
      long values = Native.ferrule_object_items(frame.protect(retained), frame.out());
      frame.pushAll(values, frame.getLong(frame.out()));
      int count = frame.size() - 1;
      long function = frame.bits(count);
      frame.truncate(count);
      return ValueReader.result(frame, stop.call(frame, function, named), exact);
    } finally {
      retained.close();
    }
  }
}
