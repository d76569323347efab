package dev.ferrule;

import dev.ferrule.spi.Call;
import dev.ferrule.spi.Codec;
import dev.ferrule.spi.Entry;
import dev.ferrule.spi.Library;
import dev.ferrule.spi.ShortEntry;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The {@link Library} of one generated wrapper. Like loaded code, its functions are kept for good.
 */
final class LinkedLibrary implements Library {
  private FerruleModule module;

  /** Why the wrapper cannot be used. Its class initialiser sets this, and so publishes it. */
  private Throwable failure;

  LinkedLibrary(Supplier<FerruleModule> source) {
    try {
      module = source.get();
    } catch (RuntimeException | LinkageError e) {
      failure = e;
    }
  }

  @Override
  public Entry function(String name, String... prototypes) {
    if (failure == null) {
      try {
        for (String prototype : prototypes) {
          module.function(name, prototype).close();
        }
        try (PackedFunc function =
            prototypes.length == 1 ? module.function(name, prototypes[0]) : module.function(name)) {
          return new LinkedEntry(this, function.handle.retain(), function.viewPositions);
        }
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
      Types.addSubclass(module.type(key), plain -> factory.apply(base.cast(plain)));
    }
    // Another wrapper of the same module may have been the first to claim the type.
    return Codec.of(
        value -> value,
        value ->
            subclass.isInstance(value) ? subclass.cast(value) : factory.apply(base.cast(value)));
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
      return Frame.open().directCall.begin(function, viewPositions);
    }

    @Override
    public ShortEntry asShort(String kinds) {
      return ShortCall.of(this, kinds);
    }
  }
}
