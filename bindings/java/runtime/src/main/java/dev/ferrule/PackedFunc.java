package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.Callbacks;
import dev.ferrule.internal.marshal.Json;
import dev.ferrule.internal.marshal.ValueReader;
import dev.ferrule.internal.marshal.ValueWriter;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serial;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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
 *   <tr><td>string, bytes<td>{@code String}, {@code byte[]}<td>the same
 *   <tr><td>array<td>{@link NDArray}; to be copied, a heap array or nested lists<td>{@link NDArray}
 *   <tr><td>list, tuple<td>a {@code Collection} or Java array<td>{@code List}
 *   <tr><td>map<td>{@code Map}<td>{@code Map}, in order
 *   <tr><td>enum<td>its name, value or generated constant<td>its name
 *   <tr><td>record<td>a {@code Map}, {@code List} or generated record<td>{@code Map}, in order
 *   <tr><td>class<td>{@link Instance}<td>{@link Instance}
 *   <tr><td>function<td>{@code PackedFunc}, {@link Callback}<td>{@code PackedFunc}
 * </table>
 */
public final class PackedFunc implements AutoCloseable, Serializable {
  @Serial private static final long serialVersionUID = 1L;

  final transient Handle handle;
  private final transient long viewPositions;

  /** That of its module. */
  final transient OwnPlugin plugin;

  /** Takes over a reference to a function. */
  PackedFunc(long function, OwnPlugin plugin) {
    this.plugin = plugin;
    viewPositions = Frame.viewPositionsOf(function);
    handle = new Handle(FERRULE_FUNCTION, function);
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
   * Calls the function.
   *
   * @param arguments the arguments, in order; those with defaults may be left off the end
   * @return the result, which the caller owns
   */
  public Object call(Object... arguments) {
    try (Frame frame = Frame.open()) {
      long function = frame.protect(handle);
      frame.allowViews(viewPositions);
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
    Object[] positional = leading.toArray();
    List<Map.Entry<String, ?>> entries = List.copyOf(named.entrySet());
    try (Frame frame = Frame.open()) {
      long function = frame.protect(handle);
      for (Object argument : positional) {
        ValueWriter.push(frame, argument);
      }
      entries.forEach(entry -> ValueWriter.push(frame, entry.getValue()));
      entries.forEach(entry -> ValueWriter.push(frame, entry.getKey()));
      return ValueReader.result(frame, frame.callNamed(function, entries.size()));
    }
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
