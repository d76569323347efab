package bench;

import com.sun.jna.Native;
import com.sun.jna.Pointer;

/** JNA's direct mapping, which its manual advises for speed. */
final class Jna {
  static {
    Native.register("peers");
  }

  private Jna() {}

  static native long add(long a, long b);

  static native void add_first(Pointer a, Pointer b, Pointer out);
}
