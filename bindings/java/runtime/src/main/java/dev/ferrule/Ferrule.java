package dev.ferrule;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Frames;
import dev.ferrule.internal.call.Workers;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.HazardList;
import dev.ferrule.internal.marshal.Builtins;
import dev.ferrule.internal.marshal.Wrappers;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** What belongs to the whole process: live objects, workers, serialisation and named functions. */
public final class Ferrule {
  /**
   * What is alive in the native runtime, apart from loaded libraries' modules and functions.
   *
   * @param objects how many objects
   * @param bytes the array memory that they own, and instances' native sizes
   */
  public record Live(long objects, long bytes) {}

  static {
    Wrappers.provide(new WrapperAccess());
  }

  private Ferrule() {}

  /** {@return what is alive now, including what waits for the garbage collector} */
  public static Live live() {
    Frames.closeAbandoned();
    HazardList.runDeferred();
    List<?> counts = (List<?>) Builtins.call("ferrule.live");
    return new Live((Long) counts.get(0), (Long) counts.get(1));
  }

  /**
   * Chooses where async calls run. Otherwise they share daemon threads, four more than there are
   * processors, and wait their turn for those.
   *
   * <pre>{@code
   * CompletableFuture<Result> result = Ferrule.withExecutor(pool, () -> solver.solveAsync(problem));
   * }</pre>
   *
   * @param <T> what {@code code} gives
   * @param executor runs each async call that {@code code} begins on this thread
   * @param code runs at once
   * @return what {@code code} gives
   */
  public static <T> T withExecutor(Executor executor, Supplier<T> code) {
    return Workers.with(Objects.requireNonNull(executor, "executor"), code);
  }

  /**
   * Stores a value in the format that every language reads. For more than 2 GiB, use an {@link
   * java.io.ObjectOutputStream}.
   *
   * @param value an array, a module, a model, a module's function, an instance of a class with
   *     {@code .serial}, or a scalar, string, list or map of such
   * @return the bytes
   * @throws IllegalArgumentException for anything else, such as a callback
   */
  public static byte[] serialize(Object value) {
    try (TUInt8 data = SerialForm.serialize(value)) {
      return data.toArray();
    }
  }

  /**
   * Restores a value. That may load a library, so give it only data that you trust.
   *
   * @param data what {@link #serialize} gave, in any language
   * @return the value as a {@link PackedFunc} would give it, which the caller owns. A model is a
   *     {@link FerruleModule}, for {@link OnnxModel#of}.
   * @throws IllegalArgumentException if the data is damaged
   */
  public static Object deserialize(byte[] data) {
    try (TUInt8 array = TUInt8.vectorOf(data)) {
      return SerialForm.deserialize(array, null);
    }
  }

  /**
   * Keeps a function under a name, for modules to look up. It replaces any earlier one.
   *
   * @param name the name
   * @param function the function, which the caller may then close; null removes the name
   */
  public static void registerFunction(String name, PackedFunc function) {
    try (Frame frame = Frame.open()) {
      long object = function == null ? 0 : frame.protect(function.handle);
      frame.check(Native.ferrule_function_register(Utf8.terminated(name), object, frame.result()));
    }
  }

  /**
   * Finds a registered function.
   *
   * @param name its name
   * @return a new owner of the function
   * @throws FerruleException if there is none
   */
  public static PackedFunc lookupFunction(String name) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_function_lookup(Utf8.terminated(name), frame.result()));
      return new PackedFunc(frame.takeObject(), null);
    }
  }
}
