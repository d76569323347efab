package dev.ferrule;

import dev.ferrule.spi.Payload;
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

  static synchronized void add(String format) {
    if (!format.matches("[a-z0-9]+") || ADDED.contains(format)) {
      return;
    }
    String file = System.mapLibraryName("ferrule_" + format);
    Payload payload = new Payload(Plugins.class.getClassLoader(), "dev.ferrule." + format);
    if (payload.has(file)) {
      try (FerruleModule plugin = FerruleModule.load(payload.extract(file))) {
        PackedFunc.callBuiltin("ferrule.add_plugin", format, plugin);
      }
      ADDED.add(format);
    }
  }
}
