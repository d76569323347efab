package dev.ferrule.spi;

import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.internal.marshal.AsyncCall;
import dev.ferrule.internal.marshal.Wrappers;
import java.io.Serial;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What a generated model class holds: a model whose {@code run} has been checked against it. */
public final class LoadedModel implements AutoCloseable, Serializable {
  @Serial private static final long serialVersionUID = 1L;

  /** The model. */
  private final OnnxModel model;

  /** What the wrapper was generated for. */
  private final String prototype;

  private final transient PackedFunc run;

  private LoadedModel(OnnxModel model, String prototype) {
    this.model = model;
    this.prototype = prototype;
    try {
      run = (PackedFunc) Wrappers.get().runOf(model, prototype);
    } catch (RuntimeException e) {
      model.close();
      throw e;
    }
  }

  /**
   * Loads the model that is packed with a wrapper, or else is on {@code java.library.path}.
   *
   * @param version the version of this package that the wrapper needs
   * @param wrapper one of the wrapper's classes
   * @param file the model's file
   * @param plugin the name of the package's own plug-in, or null for the shared one
   * @param prototype the prototype of {@code run}
   * @param options as for {@link OnnxModel}
   * @return the model
   */
  public static LoadedModel load(
      int version,
      Class<?> wrapper,
      String file,
      String plugin,
      String prototype,
      Map<String, ?> options) {
    return new LoadedModel(Linker.loadModel(version, wrapper, file, plugin, options), prototype);
  }

  /**
   * Runs the model.
   *
   * @param inputs plain values, in order
   * @return the results, as a {@link PackedFunc} gives them
   */
  public Object run(Object[] inputs) {
    return run.call(inputs);
  }

  /**
   * Runs the model on a worker.
   *
   * @param <T> the results' type
   * @param inputs plain values, in order
   * @param results their codec
   * @return the results, as {@link PackedFunc#callAsync} gives them
   */
  public <T> CompletableFuture<T> runAsync(Object[] inputs, Codec<T> results) {
    return AsyncCall.start(
        Wrappers.get().handleOf(run), Arrays.asList(inputs), Map.of(), results::unpack);
  }

  /** {@return the model, which ends with this} */
  public OnnxModel untyped() {
    return model;
  }

  @Override
  public void close() {
    run.close();
    model.close();
  }

  /** {@return a copy that has found its function} */
  @Serial
  private Object readResolve() {
    return new LoadedModel(model, prototype);
  }
}
