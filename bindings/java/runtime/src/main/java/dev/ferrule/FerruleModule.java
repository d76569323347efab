package dev.ferrule;

import static dev.ferrule.AbiConstants.FERRULE_MODULE;

import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serial;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A set of native functions and types, from a shared library or a model. It is thread-safe. What it
 * gives stays valid after it is closed.
 *
 * <p>In an object stream, a model carries its bytes, and a library is a reference to its file.
 */
public final class FerruleModule implements AutoCloseable, Serializable {
  @Serial private static final long serialVersionUID = 1L;

  /** A guess at a model's size, which the runtime does not report, so that lost ones are found. */
  private static final long NOMINAL_BYTES = 4 << 20;

  final transient Handle handle;

  /** Null unless this is a model that the shared plug-in did not load. */
  final transient OwnPlugin plugin;

  /** Takes over a reference to a module. */
  FerruleModule(long module, OwnPlugin plugin) {
    this(new Handle(FERRULE_MODULE, module, NOMINAL_BYTES), plugin);
  }

  private FerruleModule(Handle handle, OwnPlugin plugin) {
    this.handle = handle;
    this.plugin = plugin;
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
   * Loads a file, as {@link #load(String)} does, with options.
   *
   * @param path the file
   * @param options values by name, such as a model's {@code "threads"}, or the folder of a
   *     library's {@code "resources"}
   * @return its module
   */
  public static FerruleModule load(Path path, Map<String, ?> options) {
    byte[] file = Utf8.terminated(path);
    Plugins.addFor(path);
    if (options.containsKey("resources") || Files.isDirectory(Path.of(path + ".resources"))) {
      Plugins.add(OnnxModel.FORMAT); // The library may load a model itself.
    }
    try (Frame frame = Frame.open()) {
      ValueWriter.push(frame, options.isEmpty() ? null : options);
      frame.check(Native.ferrule_module_load(file, frame.bits(0), frame.result()));
      return new FerruleModule(frame.takeObject(), null);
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
    return new PackedFunc(find(name, null), plugin);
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
    return new FerruleModule(handle.retain(), plugin);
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

  /** Finds one overload of a function, by its prototype in the signature. */
  PackedFunc function(String name, String prototype) {
    return new PackedFunc(find(name, Utf8.terminated(prototype)), plugin);
  }

  /** Another face of this wrapper, which knows its model's plug-in. */
  FerruleModule loadedBy(OwnPlugin own) {
    return new FerruleModule(handle, own);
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
