package bench;

import calls.CallsModule;
import java.util.function.LongUnaryOperator;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Passes a lambda, which native code calls once. */
@State(Scope.Thread)
public class Callback {
  LongUnaryOperator twice = x -> 2 * x;
  long x = 21;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), jni());
  }

  @Benchmark
  public long ferrule() {
    return CallsModule.apply(twice, x);
  }

  @Benchmark
  public long jni() {
    return Handwritten.apply(twice, x);
  }
}
