package bench;

import java.nio.Buffer;
import java.util.function.LongUnaryOperator;

/** The fastest that JNI can be: no checks, and no care for lifetimes. */
final class Handwritten {
  static {
    System.loadLibrary("peers");
    prepare(LongUnaryOperator.class);
  }

  private Handwritten() {}

  static native long address(Buffer buffer);

  static native long add(long a, long b);

  static native void addFirst(long a, long b, long out);

  static native long apply(LongUnaryOperator f, long x);

  static native long newCounter();

  static native void deleteCounter(long counter);

  static native long counterAdd(long counter, long n);

  static native long counterPeek(long counter, long n);

  static native long counterTotal(long counter);

  static native long newStep(LongUnaryOperator next);

  static native long take(long step, long x);

  private static native void prepare(Class<?> callback);
}
