package dev.ferrule.internal;

import dev.ferrule.Ferrule;
import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.spi.Library;
import java.lang.invoke.MethodHandles;
import java.util.Map;

/** How {@code dev.ferrule.spi}, which documents these, reaches the runtime's private code. */
public abstract class Linker {
  private static Linker instance;

  protected Linker() {}

  /** For the initialiser of {@link Ferrule}, which also publishes the linker. */
  public static void set(Linker linker) {
    instance = linker;
  }

  public static Linker get() {
    try {
      MethodHandles.lookup().ensureInitialized(Ferrule.class);
    } catch (IllegalAccessException e) {
      throw new AssertionError(e);
    }
    return instance;
  }

  public abstract Library loadLibrary(int version, Class<?> wrapper, String name, String[] plugins);

  public abstract Library loadFromPlugin(
      int version, Class<?> wrapper, String format, String function);

  public abstract OnnxModel loadModel(
      int version, Class<?> wrapper, String file, String plugin, Map<String, ?> options);

  /** Finds a model's {@code run}, if it has this prototype. */
  public abstract PackedFunc findRun(OnnxModel model, String prototype);
}
