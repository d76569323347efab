package dev.ferrule.internal.marshal;

import dev.ferrule.Ferrule;
import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.OwnPlugin;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;

/**
 * How the hidden packages make the API's wrappers and look inside them, which Java allows only to
 * the API's own package. That implements this, and so the imports run one way.
 */
public abstract class Wrappers {
  private static Wrappers provided;

  /** Holds the instance as a constant, through which the JIT compiler inlines. */
  private static final class Constant {
    private static final Wrappers INSTANCE;

    static {
      try {
        MethodHandles.lookup().ensureInitialized(Ferrule.class);
      } catch (IllegalAccessException e) {
        throw new AssertionError(e);
      }
      INSTANCE = provided;
    }
  }

  protected Wrappers() {}

  /** For the initialiser of {@link Ferrule}, which also publishes the instance. */
  public static void provide(Wrappers wrappers) {
    provided = wrappers;
  }

  public static Wrappers get() {
    return Constant.INSTANCE;
  }

  // Each of these takes over a reference. An array joins the current scope.

  public abstract Object array(long object);

  public abstract Object function(long object);

  public abstract Object module(long object);

  public abstract Object instance(long object);

  /** The API's face of a stream's items. */
  public abstract Object stream(Items<Object> items);

  /** Loads a model from a file, with its package's own plug-in or, for null, the shared one. */
  public abstract Object model(OwnPlugin plugin, Path file, Map<String, ?> options);

  /** Finds a model's {@code run}, if it has this prototype. */
  public abstract Object runOf(Object model, String prototype);

  /** Makes something while no scope is current. */
  public abstract Object inNoScope(Supplier<Object> make);

  /** What an object stream holds in place of an instance of a wrapper's library. */
  public abstract Object serialForm(Object instance, Class<?> wrapper);

  /** Makes a new instance a host's object, of a subclass from {@link Hosts#subclass}. */
  public abstract void attach(Object instance, Handle subclass);

  /** Whether a value is a host's object itself, and not another wrapper of its instance. */
  public abstract boolean isHost(Object value);

  /** The ferrule_type of an instance, or 0 for any other value. */
  public abstract int typeOf(Object value);

  /** What closes a wrapper, or null for a host's object and any other value. */
  public abstract Runnable closerOf(Object value);

  /** What a tensor is, or null for any other value. */
  public abstract ArrayView viewOf(Object value);

  /** The handle of an instance, a function, a module or a model, or null for any other value. */
  public abstract Handle handleOf(Object value);

  /** The handle of an instance, or of a tensor that is a whole native array; else null. */
  public abstract Handle shortHandleOf(Object value);
}
