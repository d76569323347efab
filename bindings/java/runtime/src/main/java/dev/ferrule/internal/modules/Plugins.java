package dev.ferrule;

import dev.ferrule.internal.Payload;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** Gives the runtime the plug-ins on the class path: for NAME, the package dev.ferrule.NAME. */
final class Plugins {
  private static final Set<String> ADDED = new HashSet<>();

  private Plugins() {}

  /** Adds the plug-in for a file's extension, if there is one. */
  static void addFor(Path path) {
    String name = String.valueOf(path.getFileName());
    add(name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT));
  }

  /** A new owner of a format's plug-in. It throws if there is none. */
  static FerruleModule get(String format) {
    add(format);
    return (FerruleModule) PackedFunc.callBuiltin("ferrule.plugin", format);
  }

  /** Adds a format's plug-in, and tells whether there is one. */
  static boolean add(String format) {
    return add(format, Plugins.class);
  }

  /** As {@link #add(String)}. Its jar may be in a child of the runtime's class loader. */
  static synchronized boolean add(String format, Class<?> user) {
    return ADDED.contains(format)
        || addFrom(user.getClassLoader(), format)
        || addFrom(Thread.currentThread().getContextClassLoader(), format);
  }

  private static boolean addFrom(ClassLoader loader, String format) {
    String name = "ferrule_" + format;
    Payload payload = new Payload(loader, "dev.ferrule." + format);
    if (!format.matches("[a-z0-9]+") || !payload.hasLibrary(name)) {
      return false;
    }
    try (FerruleModule plugin = FerruleModule.load(payload.plugin(name))) {
      PackedFunc.callBuiltin("ferrule.add_plugin", format, plugin);
    }
    return ADDED.add(format);
  }
}
