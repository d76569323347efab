package bench;

import calls.Counter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Makes an object, calls it once and closes it. */
@State(Scope.Thread)
public class Construct {
  long n = 42;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), jni());
  }

  @Benchmark
  public long ferrule() {
    try (Counter counter = new Counter()) {
      return counter.add(n);
    }
  }

  @Benchmark
  public long jni() {
    long address = Handwritten.newCounter();
    try {
      return Handwritten.counterAdd(address, n);
    } finally {
      Handwritten.deleteCounter(address);
    }
  }
}
