package bench;

import calls.CallsModule;
import dev.ferrule.TFloat32;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** As {@link ThreeArrays}, with 1 GB in each. */
@State(Scope.Thread)
public class ThreeLargeArrays {
  private static final long LENGTH = 1L << 28;

  final TFloat32 a = ThreeArrays.tensor(LENGTH, 40);
  final TFloat32 b = ThreeArrays.tensor(LENGTH, 2);
  final TFloat32 out = ThreeArrays.tensor(LENGTH, 0);

  @Setup
  public void check() {
    ferrule();
    Check.equal(42, out.getFloat(0));
  }

  @Benchmark
  public void ferrule() {
    CallsModule.addFirst(a, b, out);
  }
}
