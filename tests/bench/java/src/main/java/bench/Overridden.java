package bench;

import calls.CallsModule;
import calls.Step;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Has native code call a virtual method that Java overrides. */
@State(Scope.Thread)
public class Overridden {
  final Step step =
      new Step() {
        @Override
        public long next(long x) {
          return 2 * x;
        }
      };
  final long address = Handwritten.newStep(x -> 2 * x);
  long x = 21;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), jni());
  }

  @Benchmark
  public long ferrule() {
    return CallsModule.take(step, x);
  }

  @Benchmark
  public long jni() {
    return Handwritten.take(address, x);
  }
}
