package bench;

import calls.CallsModule;
import calls.Counter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Calls a guarded method that changes its object, beside a free function. */
@State(Scope.Thread)
public class Method {
  final Counter counter = new Counter();
  final long address = Handwritten.newCounter();
  long n = 42;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), jni(), function());
  }

  @Benchmark
  public long ferrule() {
    return counter.add(n);
  }

  @Benchmark
  public long jni() {
    return Handwritten.counterAdd(address, n);
  }

  @Benchmark
  public long function() {
    return CallsModule.add(0, n);
  }
}
