package dev.ferrule.internal.modules;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MODULE;

import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.loading.Loader;
import dev.ferrule.internal.loading.Payload;
import dev.ferrule.internal.marshal.Builtins;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Gives the runtime the plug-ins on the class path: for NAME, the package dev.ferrule.NAME. */
public final class Plugins {
  public static final String ONNX = "onnx";

  private static final Set<String> ADDED = new HashSet<>();

  private Plugins() {}

  /** Adds the plug-in for a file's extension, if there is one. */
  static void addFor(Path path) {
    String name = String.valueOf(path.getFileName());
    add(name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT));
  }

  /** A new wrapper of a format's plug-in, as a module. It throws if there is none. */
  public static Object get(String format) {
    add(format);
    return Builtins.call("ferrule.plugin", format);
  }

  /** Adds a format's plug-in, and tells whether there is one. */
  public static boolean add(String format) {
    return add(format, Plugins.class);
  }

  /** As {@link #add(String)}. Its jar may be in a child of the runtime's class loader. */
  public static synchronized boolean add(String format, Class<?> user) {
    return ADDED.contains(format)
        || addFrom(user.getClassLoader(), format)
        || addFrom(Thread.currentThread().getContextClassLoader(), format);
  }

  private static boolean addFrom(ClassLoader loader, String format) {
    String name = "ferrule_" + format;
    Payload payload = new Payload(loader, Loader.ROOT + "." + format);
    if (!format.matches("[a-z0-9]+") || !payload.hasLibrary(name)) {
      return false;
    }
    Handle plugin = new Handle(FERRULE_MODULE, Modules.load(payload.plugin(name), Map.of()));
    try {
      Builtins.call("ferrule.add_plugin", format, plugin);
    } finally {
      plugin.close();
    }
    return ADDED.add(format);
  }
}
