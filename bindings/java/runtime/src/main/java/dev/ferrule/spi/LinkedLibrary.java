package dev.ferrule.spi;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.Instance;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.call.Traits;
import dev.ferrule.internal.jni.AbiConstants;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Defaults;
import dev.ferrule.internal.marshal.Types;
import dev.ferrule.internal.marshal.Wrappers;
import dev.ferrule.internal.modules.Modules;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The {@link Library} of one generated wrapper. Like loaded code, its functions are kept for good.
 */
final class LinkedLibrary implements Library {
  private final Class<?> wrapper;

  /** What makes each of this wrapper's classes, by its ferrule_type. */
  private final Map<Integer, UnaryOperator<Object>> faces = new ConcurrentHashMap<>();

  private final Map<String, Defaults> defaults = new ConcurrentHashMap<>();

  private Handle module;

  /** Why the wrapper cannot be used. Its class initialiser sets this, and so publishes it. */
  private Throwable failure;

  LinkedLibrary(Class<?> wrapper, Supplier<FerruleModule> source) {
    this.wrapper = wrapper;
    try {
      module = Wrappers.get().handleOf(source.get());
      Modules.link(wrapper, module);
    } catch (RuntimeException | LinkageError e) {
      failure = e;
    }
  }

  @Override
  public Entry function(String name, String... prototypes) {
    if (failure == null) {
      try {
        for (String prototype : prototypes) {
          Native.ferrule_object_release(Modules.function(module, name, prototype));
        }
        long function =
            Modules.function(module, name, prototypes.length == 1 ? prototypes[0] : null);
        return new LinkedEntry(this, function, Traits.of(function));
      } catch (FerruleException e) {
        failure = e;
      }
    }
    return new LinkedEntry(this, 0, Traits.PLAIN);
  }

  @Override
  public <B, T extends B> Codec<T> subclass(
      String key, Class<B> base, Class<T> subclass, Function<B, T> factory) {
    UnaryOperator<Object> face = plain -> factory.apply(base.cast(plain));
    if (failure == null) {
      faces.put(typeOf(key), face);
      Types.addSubclass(typeOf(key), face);
    }
    return Codec.ofClass(subclass, value -> reface(value, face));
  }

  /** For a value that arrived as a class of another module's wrapper, or of another of this one. */
  private Object reface(Object value, UnaryOperator<Object> declared) {
    UnaryOperator<Object> nearest = Types.nearest(Wrappers.get().typeOf(value), faces);
    return (nearest == null ? declared : nearest).apply(value);
  }

  @Override
  public void exception(String key, Function<String, ? extends Throwable> factory) {
    if (failure == null) {
      Types.addException(typeOf(key), factory);
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T constant(Supplier<T> read) {
    check();
    return (T) Wrappers.get().inNoScope(read::get);
  }

  @Override
  public Object defaultOf(String key, String name) {
    check();
    return defaults.computeIfAbsent(key, unused -> new Defaults(module, key)).get(name);
  }

  @Override
  public <T> T cast(String key, Codec<T> codec, Instance instance) {
    check();
    int type = Wrappers.get().typeOf(Objects.requireNonNull(instance, "instance"));
    if (Types.nearest(type, Map.of(typeOf(key), key)) == null) {
      String own = type == 0 ? "an opaque object" : Types.declaration(type).key();
      throw new ClassCastException(own + " does not derive from " + key);
    }
    return codec.unpack(instance);
  }

  @Override
  public Object serialForm(Instance instance) {
    return Wrappers.get().serialForm(instance, wrapper);
  }

  /** The ferrule_type that the module declares under a key, or 0. */
  private int typeOf(String key) {
    try (Frame frame = Frame.open()) {
      return Native.ferrule_module_type(frame.protect(module), Utf8.terminated(key));
    }
  }

  void check() {
    if (failure != null) {
      String kind =
          failure instanceof FerruleException e ? e.kind() : AbiConstants.FERRULE_KIND_RUNTIME;
      throw new FerruleException(kind, failure.getMessage(), failure);
    }
  }

  /** A record, since the JIT compiler takes the fields of a constant record as constants. */
  record LinkedEntry(LinkedLibrary library, long function, Traits traits) implements Entry {
    @Override
    public Call begin() {
      library.check();
      return DirectCall.begin(function, traits);
    }

    @Override
    public Call beginAsync() {
      library.check();
      return DirectCall.begin(function, Traits.PLAIN);
    }

    @Override
    public ShortEntry asShort(String kinds) {
      return ShortCall.of(this, kinds);
    }
  }
}
