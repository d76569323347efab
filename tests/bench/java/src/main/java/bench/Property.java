package bench;

import calls.Counter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Reads a data member. */
@State(Scope.Thread)
public class Property {
  final Counter counter = new Counter();
  final long address = Handwritten.newCounter();

  @Setup
  public void check() {
    counter.add(42);
    Handwritten.counterAdd(address, 42);
    Check.equal(42, ferrule(), jni());
  }

  @Benchmark
  public long ferrule() {
    return counter.total();
  }

  @Benchmark
  public long jni() {
    return Handwritten.counterTotal(address);
  }
}
