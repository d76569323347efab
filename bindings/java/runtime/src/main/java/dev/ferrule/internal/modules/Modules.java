package dev.ferrule.internal.modules;

import dev.ferrule.internal.call.Errors;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Types;
import dev.ferrule.internal.marshal.ValueWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** What the API and the wrappers both do with a module. The caller owns each long. */
public final class Modules {
  private static final ClassValue<AtomicReference<Handle>> LINKED =
      new ClassValue<>() {
        @Override
        protected AtomicReference<Handle> computeValue(Class<?> wrapper) {
          return new AtomicReference<>();
        }
      };

  static {
    Errors.classes = Types::exception;
  }

  private Modules() {}

  /** Notes the library that a wrapper's class has loaded for good. */
  public static void link(Class<?> wrapper, Handle module) {
    LINKED.get(wrapper).set(module);
  }

  /** The library that a wrapper's class loads as it is initialised, borrowed; or null. */
  public static Handle linkedBy(Class<?> wrapper) throws ClassNotFoundException {
    Class.forName(wrapper.getName(), true, wrapper.getClassLoader());
    return LINKED.get(wrapper).get();
  }

  public static long load(Path path, Map<String, ?> options) {
    byte[] file = Utf8.terminated(path);
    Plugins.addFor(path);
    if (options.containsKey("resources") || Files.isDirectory(Path.of(path + ".resources"))) {
      Plugins.add(Plugins.ONNX); // The library may load a model itself.
    }
    try (Frame frame = Frame.open()) {
      ValueWriter.push(frame, options.isEmpty() ? null : options);
      frame.check(Native.ferrule_module_load(file, frame.bits(0), frame.result()));
      return frame.takeObject();
    }
  }

  /** Finds the overload with a prototype of the signature's or, for null, all of them as one. */
  public static long function(Handle module, String name, String prototype) {
    byte[] overload = prototype == null ? null : Utf8.terminated(prototype);
    try (Frame frame = Frame.open()) {
      frame.check(
          Native.ferrule_module_function(
              frame.protect(module), Utf8.terminated(name), overload, frame.result()));
      return frame.takeObject();
    }
  }
}
