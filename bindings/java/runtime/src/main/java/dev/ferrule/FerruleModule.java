package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_MODULE;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A set of native functions and types, from a shared library or a model. It is thread-safe. What it
 * gives stays valid after it is closed.
 */
public final class FerruleModule implements AutoCloseable {
  /** A guess at a model's size, which the runtime does not report, so that lost ones are found. */
  private static final long NOMINAL_BYTES = 4 << 20;

  final Handle handle;

  /** Takes over a reference to a module. */
  FerruleModule(long module) {
    handle = new Handle(FERRULE_MODULE, module, NOMINAL_BYTES);
  }

  /**
   * Loads a shared library, or a model whose plug-in is on the class path.
   *
   * @param path the file
   * @return its module
   * @throws java.io.UncheckedIOException if the file is missing
   * @throws FerruleException if it cannot be loaded
   */
  public static FerruleModule load(String path) {
    return load(Path.of(path));
  }

  /**
   * Loads a file, as {@link #load(String)} does.
   *
   * @param path the file
   * @return its module
   */
  public static FerruleModule load(Path path) {
    return load(path, Map.of());
  }

  /**
   * Loads a file, as {@link #load(String)} does, with options for its plug-in.
   *
   * @param path the file
   * @param options values by name, such as a model's {@code "threads"}
   * @return its module
   */
  public static FerruleModule load(Path path, Map<String, ?> options) {
    byte[] file = Utf8.terminated(path);
    Plugins.addFor(path);
    try (Frame frame = Frame.open()) {
      ValueWriter.push(frame, options.isEmpty() ? null : options);
      frame.check(Native.ferrule_module_load(file, frame.bits(0), frame.result()));
      return new FerruleModule(frame.takeObject());
    }
  }

  /** {@return the module's name} */
  public String name() {
    return (String) Json.parseObject(signature()).get("name");
  }

  /** {@return the module's signature, as JSON} */
  public String signature() {
    return Json.signatureOf(handle);
  }

  /** {@return the names of the module's functions and members, each once} */
  public List<String> functionNames() {
    return Json.objects(Json.parseObject(signature()), "functions").stream()
        .map(function -> (String) function.get("name"))
        .distinct()
        .toList();
  }

  /**
   * Finds a function. If it has overloads, each call chooses among them.
   *
   * @param name a function, a class for its constructor, or {@code Class.member}
   * @return a new owner of the function
   * @throws FerruleException if the module has none of that name
   */
  public PackedFunc function(String name) {
    return new PackedFunc(find(name, null));
  }

  /**
   * Finds one overload of a function.
   *
   * @param name as for {@link #function(String)}
   * @param prototype the overload's {@code prototype} in the signature
   * @return a new owner of the function
   * @throws FerruleException if the module has no such overload
   */
  public PackedFunc function(String name, String prototype) {
    return new PackedFunc(find(name, Utf8.terminated(prototype)));
  }

  /**
   * Finds a function and calls it. To call it often, keep its {@link #function(String)}.
   *
   * @param name as for {@link #function(String)}
   * @param arguments as for {@link PackedFunc#call}
   * @return the result, which the caller owns
   */
  public Object call(String name, Object... arguments) {
    try (PackedFunc function = function(name)) {
      return function.call(arguments);
    }
  }

  /** {@return another owner of the module, which is closed separately} */
  public FerruleModule retain() {
    return new FerruleModule(handle.retain());
  }

  /** {@return whether this has been closed} */
  public boolean isClosed() {
    return handle.isClosed();
  }

  /** Ends this wrapper. A model is freed after its last run; a library stays loaded. */
  @Override
  public void close() {
    handle.close();
  }

  /** The ferrule_type that the module declares under a key, or 0. */
  int type(String key) {
    try (Frame frame = Frame.open()) {
      return Native.ferrule_module_type(frame.guard(handle), Utf8.terminated(key));
    }
  }

  private long find(String name, byte[] prototype) {
    try (Frame frame = Frame.open()) {
      long module = frame.guard(handle);
      frame.check(
          Native.ferrule_module_function(module, Utf8.terminated(name), prototype, frame.result()));
      return frame.takeObject();
    }
  }
}
