package dev.ferrule.spi;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.OnnxModel;
import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.loading.Payload;
import dev.ferrule.internal.marshal.Wrappers;
import dev.ferrule.internal.modules.Plugins;
import java.util.Map;

/** Loads what generated wrappers need. */
final class Linker {
  private Linker() {}

  static Library loadLibrary(int version, Class<?> wrapper, String name, String[] plugins) {
    return new LinkedLibrary(
        wrapper,
        () -> {
          checkVersion(version);
          for (String format : plugins) {
            Plugins.add(format, wrapper);
          }
          return FerruleModule.load(new Payload(wrapper).library(name));
        });
  }

  static Library loadFromPlugin(int version, Class<?> wrapper, String format, String function) {
    return new LinkedLibrary(
        wrapper,
        () -> {
          checkVersion(version);
          Plugins.add(format, wrapper);
          try (FerruleModule plugin = (FerruleModule) Plugins.get(format)) {
            return (FerruleModule) plugin.call(function);
          }
        });
  }

  static void require(Class<?> wrapper, String required) {
    try {
      Class.forName(required, true, wrapper.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw (Error) new NoClassDefFoundError(wrapper.getName() + " needs " + required).initCause(e);
    }
  }

  static OnnxModel loadModel(
      int version, Class<?> wrapper, String file, String plugin, Map<String, ?> options) {
    checkVersion(version);
    if (plugin == null) {
      Plugins.add(Plugins.ONNX, wrapper);
    }
    OwnPlugin own = plugin == null ? null : new OwnPlugin(wrapper, plugin);
    return (OnnxModel) Wrappers.get().model(own, new Payload(wrapper).model(file), options);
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
