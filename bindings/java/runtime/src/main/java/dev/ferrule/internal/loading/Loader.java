package dev.ferrule.internal.loading;

import dev.ferrule.FerruleException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;

/** Loads the JNI library from the jar, with the runtime's library beside it. */
public final class Loader {
  /** The runtime's package, wherever it has been moved to. */
  public static final String ROOT = FerruleException.class.getPackageName();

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

  /**
   * Gives a class its native methods, none of which may be overloaded. The JVM would look for them
   * by the class's full name, and in every library of its loader: another runtime's too.
   */
  public static void bind(Class<?> owner) {
    String prefix = "Java_unbound_" + owner.getSimpleName() + "_";
    for (Method method : owner.getDeclaredMethods()) {
      if (Modifier.isNative(method.getModifiers())) {
        String name = method.getName();
        MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        register(owner, name, type.descriptorString(), prefix.concat(name.replace("_", "_1")));
      }
    }
  }

  private static native void register(Class<?> owner, String name, String type, String symbol);

  /**
   * The JVM lets only one class loader load a given file, so each further one needs a copy. The
   * copies are numbered, and serve later processes too. All of them share the first core loaded. A
   * copy's name ends with {@link #ROOT}, which is how the library finds these classes.
   */
  private static void load() {
    Payload payload = new Payload(Loader.class.getClassLoader(), ROOT);
    String core = payload.privateName(CORE);
    Path library = payload.libraryCopy(copyName(0), JNI, core);
    if (!Platform.CURRENT.isLinux()) {
      // Windows does not look beside a library for those that it needs, but takes a loaded one.
      loadUnlessTaken(library.resolveSibling(Platform.CURRENT.fileOf(core)));
    }
    for (int copy = 1; !loadUnlessTaken(library); copy++) {
      library = payload.libraryCopy(copyName(copy), JNI, core);
    }
  }

  private static String copyName(int number) {
    return String.join("-", JNI, Integer.toString(number), ROOT);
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
