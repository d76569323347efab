package dev.ferrule.spi;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.AbiConstants;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Types;
import dev.ferrule.internal.marshal.Wrappers;
import dev.ferrule.internal.modules.Modules;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The {@link Library} of one generated wrapper. Like loaded code, its functions are kept for good.
 */
final class LinkedLibrary implements Library {
  private Handle module;

  /** Why the wrapper cannot be used. Its class initialiser sets this, and so publishes it. */
  private Throwable failure;

  LinkedLibrary(Supplier<FerruleModule> source) {
    try {
      module = Wrappers.get().handleOf(source.get());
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
        return new LinkedEntry(this, function, Frame.viewPositionsOf(function));
      } catch (FerruleException e) {
        failure = e;
      }
    }
    return new LinkedEntry(this, 0, 0);
  }

  @Override
  public <B, T extends B> Codec<T> subclass(
      String key, Class<B> base, Class<T> subclass, Function<B, T> factory) {
    if (failure == null) {
      Types.addSubclass(typeOf(key), plain -> factory.apply(base.cast(plain)));
    }
    // Another wrapper of the same module may have been the first to claim the type.
    return Codec.of(
        value -> value,
        value ->
            subclass.isInstance(value) ? subclass.cast(value) : factory.apply(base.cast(value)));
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
  record LinkedEntry(LinkedLibrary library, long function, long viewPositions) implements Entry {
    @Override
    public Call begin() {
      library.check();
      return DirectCall.begin(function, viewPositions);
    }

    @Override
    public ShortEntry asShort(String kinds) {
      return ShortCall.of(this, kinds);
    }
  }
}
