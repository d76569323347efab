package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MODULE;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.Json;
import dev.ferrule.internal.modules.Modules;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serial;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A set of native functions and types, from a shared library or a model. It is thread-safe. What it
 * gives stays valid after it is closed.
 *
 * <p>In an object stream, a model carries its bytes, and a library is a reference to its file.
 */
public final class FerruleModule implements AutoCloseable, Serializable {
  @Serial private static final long serialVersionUID = 1L;

  final transient Handle handle;

  /** Null unless this is a model that the shared plug-in did not load. */
  final transient OwnPlugin plugin;

  /** Takes over a reference to a module. */
  FerruleModule(long module, OwnPlugin plugin) {
    this(new Handle(FERRULE_MODULE, module), plugin);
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
    return new FerruleModule(Modules.load(path, options), null);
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
        .filter(function -> !"base".equals(function.get("role")))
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
    return new PackedFunc(Modules.function(handle, name, null), plugin);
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

  /**
   * Finds a function, and calls it on a worker.
   *
   * @param name as for {@link #function(String)}
   * @param arguments as for {@link PackedFunc#call}
   * @return the result, as {@link PackedFunc#callAsync} gives it
   */
  public CompletableFuture<Object> callAsync(String name, Object... arguments) {
    try (PackedFunc function = function(name)) {
      return function.callAsync(arguments);
    }
  }

  /**
   * Makes an object of a class whose virtual methods are overridden by Java code, as a subclass of
   * a generated class does. It comes back from native code as itself.
   *
   * @param name the class
   * @param overrides code by its method's name. Each gets the object first, and may run the class's
   *     own method by calling {@code Class.method.base}.
   * @param arguments the arguments of the class's constructor
   * @return the object, which the caller owns
   * @throws IllegalArgumentException if the class cannot be subclassed, a name is no virtual
   *     method's, or an abstract method is missing
   */
  public Instance subclass(String name, Map<String, Callback> overrides, Object... arguments) {
    Map<String, Callback> copy = Map.copyOf(overrides);
    if (!(call(name, arguments) instanceof Instance made)) {
      throw new IllegalArgumentException("'" + name + "' is no class");
    }
    return DynamicSubclass.of(made, copy);
  }

  /** {@return another owner of the module, which is closed separately} */
  public FerruleModule retain() {
    return new FerruleModule(Frame.retain(handle), plugin);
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

  /** Another face of this wrapper, which knows its model's plug-in. */
  FerruleModule loadedBy(OwnPlugin own) {
    return new FerruleModule(handle, own);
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
