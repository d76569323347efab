package dev.ferrule.internal.jni;

import dev.ferrule.internal.loading.Loader;

/**
 * The ways into a module's code. Once the JVM is exiting they lead through {@link Shutdown}, which
 * finds the calls that began earlier by this class's name in stack traces.
 */
public final class Calls {
  static {
    Loader.bind(Calls.class);
  }

  private Calls() {}

  /**
   * Calls the function of a {@link Jni#plan} with the first {@code count} payloads, and gives the
   * bits of its scalar result.
   */
  public static long callShort(long plan, int count, long a, long b, long c, long d) {
    if (Shutdown.begun) {
      return Shutdown.callShort(plan, a, b, c, d);
    } else if (count <= 2) {
      return call2(plan, a, b);
    }
    return count == 3 ? call3(plan, a, b, c) : call4(plan, a, b, c, d);
  }

  /** As ferrule_function_call_named. */
  public static int call(
      long function, long values, int count, long names, int named, long result) {
    if (Shutdown.begun) {
      return Shutdown.call(function, values, count, names, named, result);
    }
    return named == 0
        ? Native.ferrule_function_call(function, values, count, result)
        : Native.ferrule_function_call_named(function, values, count, names, named, result);
  }

  /** As ferrule_object_release, which may run a module's destructor. */
  public static void release(long object) {
    if (Shutdown.begun) {
      Shutdown.release(object);
    } else {
      Native.ferrule_object_release(object);
    }
  }

  private static native long call2(long plan, long a, long b);

  private static native long call3(long plan, long a, long b, long c);

  private static native long call4(long plan, long a, long b, long c, long d);
}
