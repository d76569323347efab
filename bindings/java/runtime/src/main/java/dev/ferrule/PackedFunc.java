package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Traits;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.AsyncCall;
import dev.ferrule.internal.marshal.Callbacks;
import dev.ferrule.internal.marshal.Json;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;
import dev.ferrule.internal.modules.Modules;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serial;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * A native function, or Java code wrapped as one. Any number of threads may call it at once. Only a
 * module's own function can be serialised, and no closure or callback.
 *
 * <table>
 *   <caption>How values cross</caption>
 *   <tr><th>Type<th>Pass<th>Receive
 *   <tr><td>none, an empty optional<td>null, an empty {@code Optional}<td>null
 *   <tr><td>bool<td>{@code Boolean}<td>{@code Boolean}
 *   <tr><td>integers<td>{@code Byte} to {@code Long}, {@code BigInteger}
 *       <td>{@code Long}; {@code BigInteger} from 2<sup>63</sup>
 *   <tr><td>floats<td>{@code Float}, {@code Double}<td>{@code Double}
 *   <tr><td>complex, duration<td>{@link Complex}, {@code Duration}<td>the same
 *   <tr><td>path<td>{@code Path}, {@code String}<td>{@code String}
 *   <tr><td>string, bytes<td>{@code String}, {@code byte[]}<td>the same
 *   <tr><td>array<td>{@link NDArray}; to be copied, a heap array or nested lists<td>{@link NDArray}
 *   <tr><td>list, tuple<td>a {@code Collection} or Java array<td>{@code List}
 *   <tr><td>set<td>a {@code Collection} or Java array<td>{@code Set}
 *   <tr><td>map<td>{@code Map}<td>{@code Map}, in order
 *   <tr><td>enum<td>its name, value or generated constant<td>its name
 *   <tr><td>flags<td>a {@code Collection} of those, or their bits<td>a {@code Set} of names
 *   <tr><td>variant<td>any alternative, or its generated record<td>the alternative
 *   <tr><td>options<td>a {@code Map} of some, or generated options<td>{@code Map}, in order
 *   <tr><td>record<td>a {@code Map}, {@code List} or generated record<td>{@code Map}, in order
 *   <tr><td>class<td>{@link Instance}<td>{@link Instance}
 *   <tr><td>function<td>{@code PackedFunc}, {@link Callback}<td>{@code PackedFunc}
 *   <tr><td>stream<td>{@code Iterable}, {@code Iterator}, {@code Stream}<td>{@link FerruleStream}
 * </table>
 */
public final class PackedFunc implements AutoCloseable, Serializable {
  @Serial private static final long serialVersionUID = 1L;

  final transient Handle handle;
  private final transient Traits traits;

  /** That of its module. */
  final transient OwnPlugin plugin;

  /** Takes over a reference to a function. */
  PackedFunc(long function, OwnPlugin plugin) {
    this(function, plugin, Traits.of(function));
  }

  private PackedFunc(long function, OwnPlugin plugin, Traits traits) {
    this.plugin = plugin;
    this.traits = traits;
    handle = new Handle(FERRULE_FUNCTION, function);
  }

  /** Finds a function that runs a model, by its name and any prototype. */
  static PackedFunc runOf(FerruleModule module, String name, String prototype) {
    long function = Modules.function(module.handle, name, prototype);
    return new PackedFunc(function, module.plugin, Traits.of(function).polling());
  }

  /**
   * Wraps Java code. It stays alive for as long as native code keeps the function.
   *
   * @param callback the code
   * @return a new function
   */
  public static PackedFunc of(Callback callback) {
    Objects.requireNonNull(callback, "callback");
    try (Frame frame = Frame.open()) {
      Callbacks.create(frame, callback);
      return new PackedFunc(frame.takeObject(), null);
    }
  }

  /**
   * Calls the function. If it can be stopped, or is waiting for an object, {@link Thread#interrupt}
   * ends the call with a {@link java.util.concurrent.CancellationException}.
   *
   * @param arguments the arguments, in order; those with defaults may be left off the end
   * @return the result, which the caller owns
   */
  public Object call(Object... arguments) {
    try (Frame frame = Frame.open()) {
      long function = frame.protect(handle);
      frame.prepare(traits);
      if (arguments == null) {
        ValueWriter.push(frame, null); // What the compiler makes of call(null).
      } else {
        for (Object argument : arguments) {
          ValueWriter.push(frame, argument);
        }
      }
      return ValueReader.result(frame, frame.call(function));
    }
  }

  /**
   * Calls the function with arguments by name.
   *
   * @param named the arguments, by their parameters' names
   * @return the result, which the caller owns
   */
  public Object callNamed(Map<String, ?> named) {
    return callNamed(List.of(), named);
  }

  /**
   * Calls the function with some arguments in order, and the rest by name.
   *
   * @param leading the first arguments
   * @param named the others, by their parameters' names
   * @return the result, which the caller owns
   */
  public Object callNamed(List<?> leading, Map<String, ?> named) {
    try (Frame frame = Frame.open()) {
      long function = frame.protect(handle);
      frame.prepare(traits.withoutViews());
      int names = ValueWriter.pushNamed(frame, leading, named);
      return ValueReader.result(frame, frame.callNamed(function, names));
    }
  }

  /**
   * Calls the function on a worker, as {@link Ferrule#withExecutor} describes.
   *
   * @param arguments as for {@link #call}; the call has its own references to them from now on
   * @return the result, which the caller owns. Cancelling this future, or completing it as {@code
   *     orTimeout} does, stops the call.
   */
  public CompletableFuture<Object> callAsync(Object... arguments) {
    List<?> leading = Arrays.asList(arguments == null ? new Object[1] : arguments);
    return AsyncCall.start(handle, leading, Map.of(), result -> result);
  }

  /** {@return the function's overloads as JSON, an empty list if it has no signature} */
  public String signature() {
    return Json.signatureOf(handle);
  }

  /** {@return another owner of the function, which is closed separately} */
  public PackedFunc retain() {
    return new PackedFunc(Frame.retain(handle), plugin);
  }

  /** {@return whether this has been closed} */
  public boolean isClosed() {
    return handle.isClosed();
  }

  /** Ends this wrapper. Calls in progress finish, and native code keeps its own references. */
  @Override
  public void close() {
    handle.close();
  }

  /** Closes this, and gives an owner that knows its model's plug-in. */
  PackedFunc loadedBy(OwnPlugin own) {
    try {
      return new PackedFunc(Frame.retain(handle), own);
    } finally {
      close();
    }
  }

  /** {@return what an object stream holds in place of this} */
  @Serial
  private Object writeReplace() {
    return new SerialForm(this);
  }

  /**
   * Refuses a stream that holds this class itself.
   *
   * @param in the stream
   * @throws InvalidObjectException always
   */
  @Serial
  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw SerialForm.required();
  }
}
