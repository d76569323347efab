package dev.ferrule;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An ONNX model, which any number of threads may run at once. Loading one needs {@code
 * dev.ferrule:ferrule-onnx} on the class path.
 *
 * <p>The options are {@code threads}, {@code optimize}, {@code zipmap}, and {@code operators}: a
 * map from the name of a custom operator to its {@link Callback} or {@link PackedFunc}.
 */
public final class OnnxModel implements AutoCloseable {
  /**
   * One input or output.
   *
   * @param name its name in the file
   * @param type its whole type, such as {@code float32[N, 3]}
   * @param dtype the name of a tensor's dtype
   * @param shape for each axis of a tensor of known rank, a Long, a symbol's String, or null
   */
  public record Port(
      String name, String type, Optional<String> dtype, Optional<List<Object>> shape) {}

  private static final String FORMAT = "onnx";

  /** Only the plug-in that loaded a model understands it. */
  private final FerruleModule plugin;

  private final FerruleModule module;
  private final PackedFunc run;

  private OnnxModel(FerruleModule plugin, FerruleModule module) {
    this.plugin = plugin;
    this.module = module;
    this.run = module.function("run");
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
    return open(Ferrule.plugin(FORMAT), "load", Utf8.text(path), options);
  }

  /**
   * Loads a model from a file, with a particular build of the plug-in.
   *
   * @param path the file
   * @param options values by name
   * @param plugin the plug-in's shared library
   * @return the model
   */
  public static OnnxModel load(Path path, Map<String, ?> options, Path plugin) {
    return open(FerruleModule.load(plugin), "load", Utf8.text(path), options);
  }

  /**
   * Loads a model from memory.
   *
   * @param bytes the contents of its file
   * @return the model
   */
  public static OnnxModel load(byte[] bytes) {
    return load(bytes, Map.of());
  }

  /**
   * Loads a model from memory.
   *
   * @param bytes the contents of its file
   * @param options values by name, which may include a {@code name}, and the {@code folder} of any
   *     external data
   * @return the model
   */
  public static OnnxModel load(byte[] bytes, Map<String, ?> options) {
    return open(Ferrule.plugin(FORMAT), "load_bytes", bytes, options);
  }

  private static OnnxModel open(
      FerruleModule plugin, String loader, Object source, Map<String, ?> options) {
    try (plugin;
        PackedFunc load = plugin.function(loader)) {
      FerruleModule module = (FerruleModule) load.callNamed(List.of(source), options);
      return new OnnxModel(plugin.retain(), module);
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
   * Runs the model.
   *
   * @param inputs values by name, as for {@link PackedFunc}
   * @return the outputs by name, in order, which the caller owns
   */
  public Map<String, Object> run(Map<String, ?> inputs) {
    return byName(run.callNamed(inputs));
  }

  /** {@return a new runner, which keeps the model alive} */
  public OnnxRunner runner() {
    return new OnnxRunner(plugin, (Instance) plugin.call("Runner", module));
  }

  /** {@return the model as one self-contained file, for {@link #load(byte[])}} */
  public byte[] toBytes() {
    return (byte[]) plugin.call("serialize", module);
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

  static Map<String, Object> byName(Object results) {
    Map<String, Object> named = new LinkedHashMap<>();
    ((Map<?, ?>) results).forEach((name, value) -> named.put((String) name, value));
    return named;
  }

  private List<Port> ports(String function) {
    List<?> ports = (List<?>) plugin.call(function, module);
    return ports.stream().map(port -> port((Map<?, ?>) port)).toList();
  }

  private static Port port(Map<?, ?> fields) {
    return new Port(
        (String) fields.get("name"),
        (String) fields.get("type"),
        Optional.ofNullable((String) fields.get("dtype")),
        Optional.ofNullable((List<?>) fields.get("shape"))
            .map(shape -> Collections.unmodifiableList(new ArrayList<Object>(shape))));
  }
}
