package dev.ferrule;

import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.AsyncCall;
import dev.ferrule.internal.marshal.Builtins;
import dev.ferrule.internal.modules.Plugins;
import java.io.Serial;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * An ONNX model, which any number of threads may run at once. Loading one needs {@code
 * dev.ferrule:ferrule-onnx} on the class path.
 *
 * <p>The options are {@code threads}, {@code optimize}, {@code zipmap}, {@code overridable}, {@code
 * strict_shapes}, {@code outputs} and {@code operators}: a map from the name of a custom operator
 * to its {@link Callback} or {@link PackedFunc}.
 *
 * <p>A model without custom operators can be serialised, with its bytes and options. Equal copies
 * that are alive in one process share one native model.
 */
public final class OnnxModel implements AutoCloseable, Serializable {
  /**
   * One input or output.
   *
   * @param name its name in the file
   * @param type its whole type, such as {@code float32[N, 3]}
   * @param dtype a tensor's dtype
   * @param shape for each axis of a tensor of known rank, a Long, a symbol's String, or null
   */
  public record Port(
      String name, String type, Optional<DType> dtype, Optional<List<Object>> shape) {}

  /**
   * One node of a profile.
   *
   * @param node its name
   * @param operator its operator, after optimisation
   * @param seconds its mean time in a run
   */
  public record Timing(String node, String operator, double seconds) {}

  @Serial private static final long serialVersionUID = 1L;

  /** The model itself. */
  private final FerruleModule module;

  /** Only the plug-in that loaded a model understands it. */
  private final transient FerruleModule plugin;

  private final transient PackedFunc run;

  /** Takes over a module's wrapper. */
  private OnnxModel(FerruleModule module) {
    this.module = module;
    try {
      plugin = (FerruleModule) Builtins.call("ferrule.plugin_of", module);
      run = PackedFunc.runOf(module, "run", null);
    } catch (RuntimeException e) {
      module.close();
      throw e;
    }
  }

  /**
   * Loads a model from a file.
   *
   * @param path the file
   * @return the model
   */
  public static OnnxModel load(Path path) {
    return load(path, Map.of());
  }

  /**
   * Loads a model from a file.
   *
   * @param path the file
   * @param options values by name
   * @return the model
   */
  public static OnnxModel load(Path path, Map<String, ?> options) {
    return open(null, "load", Utf8.text(path), options);
  }

  /**
   * Loads a model from memory.
   *
   * @param bytes the contents of its file
   * @return the model
   */
  public static OnnxModel loadBytes(byte[] bytes) {
    return loadBytes(bytes, Map.of());
  }

  /**
   * Loads a model from memory.
   *
   * @param bytes the contents of its file
   * @param options values by name, which may include a {@code name}, and the {@code folder} of any
   *     external data
   * @return the model
   */
  public static OnnxModel loadBytes(byte[] bytes, Map<String, ?> options) {
    return open(null, "load_bytes", bytes, options);
  }

  /**
   * Takes a module as the model that it is.
   *
   * @param module a model, such as {@link Ferrule#deserialize} or a native function gives
   * @return a new owner of the model
   * @throws IllegalArgumentException if it is no model
   */
  public static OnnxModel of(FerruleModule module) {
    return new OnnxModel(module.retain());
  }

  static OnnxModel open(OwnPlugin own, String loader, Object source, Map<String, ?> options) {
    try (FerruleModule plugin =
            own == null
                ? (FerruleModule) Plugins.get(Plugins.ONNX)
                : FerruleModule.load(own.library());
        PackedFunc load = plugin.function(loader)) {
      FerruleModule module = (FerruleModule) load.callNamed(List.of(source), options);
      return new OnnxModel(module.loadedBy(own));
    }
  }

  /** {@return the model as a module with one function, {@code run}; it ends with this model} */
  public FerruleModule module() {
    return module;
  }

  /** {@return the inputs, in the file's order} */
  public List<Port> inputs() {
    return ports("inputs");
  }

  /** {@return the outputs, in the file's order} */
  public List<Port> outputs() {
    return ports("outputs");
  }

  /** {@return all that the file says of the model: its properties, producer, version and docs} */
  public Map<String, String> metadata() {
    Map<String, String> metadata = new LinkedHashMap<>();
    byName(plugin.call("metadata", module)).forEach((k, value) -> metadata.put(k, (String) value));
    return Collections.unmodifiableMap(metadata);
  }

  /**
   * Finds an input.
   *
   * @param name its name
   * @return its position in {@link #inputs}
   * @throws FerruleException if there is none; the message lists those that there are
   */
  public int inputIndex(String name) {
    return ((Long) plugin.call("input_index", module, name)).intValue();
  }

  /**
   * Finds an output.
   *
   * @param name its name
   * @return its position in {@link #outputs}
   * @throws FerruleException if there is none; the message lists those that there are
   */
  public int outputIndex(String name) {
    return ((Long) plugin.call("output_index", module, name)).intValue();
  }

  /**
   * Runs the model. {@link Thread#interrupt} stops it.
   *
   * @param inputs values by name, as for {@link PackedFunc}
   * @return the outputs by name, in order, which the caller owns
   */
  public Map<String, Object> run(Map<String, ?> inputs) {
    return byName(run.callNamed(inputs));
  }

  /**
   * Makes a model that shares this one's weights, and computes only some of its outputs.
   *
   * @param outputs their names
   * @return the model, which the caller owns
   * @throws FerruleException if a name is not an output's; the message lists those that are
   */
  public OnnxModel select(String... outputs) {
    FerruleModule selected = (FerruleModule) plugin.call("select", module, List.of(outputs));
    return new OnnxModel(selected.loadedBy(module.plugin));
  }

  /**
   * Times each node in one run, after a warm-up.
   *
   * @param inputs values by name, as for {@link #run}
   * @return the nodes, in running order
   */
  public List<Timing> profile(Map<String, ?> inputs) {
    return profile(inputs, 1);
  }

  /**
   * Times each node, after a warm-up.
   *
   * @param inputs values by name, as for {@link #run}
   * @param repeat the number of runs to take the mean of
   * @return the nodes, in running order
   */
  public List<Timing> profile(Map<String, ?> inputs, int repeat) {
    List<?> timings = (List<?>) plugin.call("profile", module, inputs, repeat);
    return timings.stream().map(timing -> timing((Map<?, ?>) timing)).toList();
  }

  /**
   * Runs the model on a worker.
   *
   * @param inputs values by name, as for {@link PackedFunc}
   * @return the outputs, as {@link #run} gives them. Cancelling this future stops the run.
   */
  public CompletableFuture<Map<String, Object>> runAsync(Map<String, ?> inputs) {
    return AsyncCall.start(run.handle, List.of(), inputs, OnnxModel::byName);
  }

  /** {@return a new runner, which keeps the model alive} */
  public OnnxRunner runner() {
    return new OnnxRunner(plugin, (Instance) plugin.call("Runner", module));
  }

  /** {@return whether this has been closed} */
  public boolean isClosed() {
    return module.isClosed();
  }

  /** Ends this wrapper. The model is freed after its last run and its last runner. */
  @Override
  public void close() {
    run.close();
    module.close();
    plugin.close();
  }

  /** {@return the model that the restored module is} */
  @Serial
  private Object readResolve() {
    return new OnnxModel(module);
  }

  static Map<String, Object> byName(Object results) {
    Map<String, Object> named = new LinkedHashMap<>();
    ((Map<?, ?>) results).forEach((name, value) -> named.put((String) name, value));
    return named;
  }

  private List<Port> ports(String function) {
    List<?> ports = (List<?>) plugin.call(function, module);
    return ports.stream().map(port -> port((Map<?, ?>) port)).toList();
  }

  private static Timing timing(Map<?, ?> fields) {
    return new Timing(
        (String) fields.get("node"),
        (String) fields.get("operator"),
        (Double) fields.get("seconds"));
  }

  private static Port port(Map<?, ?> fields) {
    return new Port(
        (String) fields.get("name"),
        (String) fields.get("type"),
        Optional.ofNullable((String) fields.get("dtype")).map(DType::of),
        Optional.ofNullable((List<?>) fields.get("shape"))
            .map(shape -> Collections.unmodifiableList(new ArrayList<Object>(shape))));
  }
}
