package dev.ferrule.internal.loading;

import dev.ferrule.FerruleException;
import java.nio.file.Path;

/** Loads the JNI library from the jar, with the runtime's library beside it. */
public final class Loader {
  private static final String CORE = "ferrule";
  private static final String JNI = "ferrule_jni";

  static {
    try {
      load();
    } catch (FerruleException e) {
      throw (UnsatisfiedLinkError) new UnsatisfiedLinkError(e.getMessage()).initCause(e);
    }
  }

  private Loader() {}

  /** Does nothing but initialise this class, which happens once. */
  public static void loadRuntime() {}

  /**
   * The JVM lets only one class loader load a given file, so each further one needs a copy. The
   * copies are numbered, and serve later processes too. All of them share the first core loaded.
   */
  private static void load() {
    Payload payload = new Payload(Loader.class.getClassLoader(), "dev.ferrule");
    Path library = payload.libraryCopy(0, JNI, CORE);
    if (!Platform.CURRENT.isLinux()) {
      // Windows does not look beside a library for those that it needs, but takes a loaded one.
      loadUnlessTaken(library.resolveSibling(Platform.CURRENT.fileOf(CORE)));
    }
    for (int copy = 1; !loadUnlessTaken(library); copy++) {
      library = payload.libraryCopy(copy, JNI, CORE);
    }
  }

  private static boolean loadUnlessTaken(Path library) {
    try {
      System.load(library.toString());
      return true;
    } catch (UnsatisfiedLinkError e) {
      if (!String.valueOf(e.getMessage()).contains("in another classloader")) {
        throw e;
      }
      return false;
    }
  }
}
