package dev.ferrule.tests;

import dev.ferrule.FerruleModule;
import java.nio.file.Path;
import java.util.Objects;

/** The fixture modules, for calls without generated code. */
public final class Fixtures {
  private static final FerruleModule MODULE = FerruleModule.load(path("fixture"));

  private Fixtures() {}

  /** The main fixture. Do not close it. */
  public static FerruleModule module() {
    return MODULE;
  }

  /** Calls one of the main fixture's functions. */
  public static Object call(String name, Object... arguments) {
    return MODULE.call(name, arguments);
  }

  /** The shared library of a fixture module. */
  public static Path path(String name) {
    String folder = System.getenv("FERRULE_FIXTURES");
    String file = System.mapLibraryName(name).replaceFirst("^(lib)?", "lib");
    return Path.of(Objects.requireNonNull(folder, "FERRULE_FIXTURES is not set"), file);
  }
}
