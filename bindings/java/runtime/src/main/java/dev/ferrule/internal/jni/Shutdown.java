package dev.ferrule.internal.jni;

import dev.ferrule.internal.loading.Loader;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Gives what is running time to end before the process destroys the modules' static objects.
 *
 * <p>Counting every call would slow it. So a shutdown hook waits for the calls that began before it
 * did. Later ones, which other hooks may need, are counted, and the JNI library waits for those
 * when the JVM has stopped and can begin no more. Calls with a token are always counted, and are
 * stopped then.
 */
final class Shutdown {
  static {
    Loader.bind(Shutdown.class);
  }

  private static final long PATIENCE_MILLIS = 2000;

  static volatile boolean begun;

  private Shutdown() {}

  static void install() {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(Shutdown::run, "ferrule-shutdown"));
    } catch (IllegalStateException alreadyShuttingDown) {
      run();
    }
  }

  private static void run() {
    begin(PATIENCE_MILLIS);
    begun = true;
    long start = System.nanoTime();
    while ((hasVisitors() || hasEarlyCalls())
        && System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
    }
  }

  private static boolean hasEarlyCalls() {
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      if (isInEarlyCall(stack)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isInEarlyCall(StackTraceElement[] stack) {
    String callee = "";
    for (StackTraceElement frame : stack) {
      String name = frame.getClassName();
      if (name.equals("java.lang.Shutdown")) {
        return false; // A callback has called System.exit, which does not return.
      } else if (name.equals(Calls.class.getName()) && !callee.equals(Shutdown.class.getName())) {
        return true;
      }
      callee = name;
    }
    return false;
  }

  // The counted forms of the methods of Calls.

  static native long callShort(long plan, long a, long b, long c, long d);

  static native int call(long function, long values, int count, long names, int named, long result);

  static native void release(long object);

  /** Stops native threads from entering the JVM, where they would soon block for good. */
  private static native void begin(long patienceMillis);

  /** Whether a native thread is still in Java code. */
  private static native boolean hasVisitors();
}
