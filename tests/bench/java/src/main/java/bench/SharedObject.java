package bench;

import calls.Counter;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Threads;

/** Calls a const method of one object on two threads, beside one thread. */
@State(Scope.Thread)
public class SharedObject {
  private static final Counter COUNTER = new Counter();
  private static final long ADDRESS = Handwritten.newCounter();

  long n = 42;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), alone(), jni());
  }

  @Benchmark
  @Threads(2)
  public long ferrule() {
    return COUNTER.peek(n);
  }

  @Benchmark
  public long alone() {
    return COUNTER.peek(n);
  }

  @Benchmark
  @Threads(2)
  public long jni() {
    return Handwritten.counterPeek(ADDRESS, n);
  }
}
