package dev.ferrule;

import dev.ferrule.internal.Linker;
import dev.ferrule.internal.Payload;
import dev.ferrule.spi.Library;
import java.util.Map;

/** Loads what generated wrappers need. */
final class WrapperLinker extends Linker {
  @Override
  public Library loadLibrary(int version, Class<?> wrapper, String name, String[] plugins) {
    return new LinkedLibrary(
        () -> {
          checkVersion(version);
          for (String format : plugins) {
            Plugins.add(format, wrapper);
          }
          return FerruleModule.load(new Payload(wrapper).library(name));
        });
  }

  @Override
  public Library loadFromPlugin(int version, Class<?> wrapper, String format, String function) {
    return new LinkedLibrary(
        () -> {
          checkVersion(version);
          Plugins.add(format, wrapper);
          try (FerruleModule plugin = Plugins.get(format)) {
            return (FerruleModule) plugin.call(function);
          }
        });
  }

  @Override
  public OnnxModel loadModel(
      int version, Class<?> wrapper, String file, String plugin, Map<String, ?> options) {
    checkVersion(version);
    if (plugin == null) {
      Plugins.add(OnnxModel.FORMAT, wrapper);
    }
    OwnPlugin own = plugin == null ? null : new OwnPlugin(wrapper, plugin);
    return OnnxModel.open(own, "load", Utf8.text(new Payload(wrapper).model(file)), options);
  }

  @Override
  public PackedFunc findRun(OnnxModel model, String prototype) {
    return model.module().function("run", prototype);
  }

  private static void checkVersion(int version) {
    if (version > Library.VERSION) {
      throw new FerruleException(
          "the wrapper needs version %d of dev.ferrule.spi, but this runtime has version %d:"
                  .formatted(version, Library.VERSION)
              + " use a newer dev.ferrule:ferrule");
    }
  }
}
