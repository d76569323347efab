package dev.ferrule;

import dev.ferrule.spi.Payload;
import java.nio.file.Path;

/** Loads the JNI library from the jar. It finds the runtime's library beside itself. */
final class Loader {
  private static final String CORE = System.mapLibraryName("ferrule");
  private static final String JNI = System.mapLibraryName("ferrule_jni");

  static {
    try {
      load();
    } catch (FerruleException e) {
      throw (UnsatisfiedLinkError) new UnsatisfiedLinkError(e.getMessage()).initCause(e);
    }
  }

  private Loader() {}

  /** Does nothing but initialise this class, which happens once. */
  static void loadRuntime() {}

  /**
   * The JVM lets only one class loader load a given file, so each further one needs a copy. The
   * copies are numbered, and serve later processes too. All of them share the first core loaded.
   */
  private static void load() {
    Payload payload = new Payload(Loader.class);
    for (int copy = 0; ; copy++) {
      Path library = payload.extractCopy(copy, JNI, CORE);
      try {
        System.load(library.toString());
        return;
      } catch (UnsatisfiedLinkError e) {
        if (!String.valueOf(e.getMessage()).contains("in another classloader")) {
          throw e;
        }
      }
    }
  }
}
