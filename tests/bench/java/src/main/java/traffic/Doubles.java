package traffic;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import longcalls.LongcallsModule;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Passes a million doubles to a function that takes a std::vector, and reads its last. */
@State(Scope.Thread)
public class Doubles {
  double[] array = new Random(1).doubles(1_000_000).toArray();
  double[] target = new double[array.length];
  List<Double> boxed = Arrays.stream(array).boxed().toList();

  @Setup
  public void check() {
    double last = array[array.length - 1];
    if (ferrule() != last || list() != last || !Arrays.equals(copy(), array)) {
      throw new AssertionError();
    }
  }

  @Benchmark
  public double ferrule() {
    return LongcallsModule.last(array);
  }

  @Benchmark
  public double list() {
    return LongcallsModule.last(boxed);
  }

  /** Into an array that exists, since a new one would mostly measure the collector. */
  @Benchmark
  public double[] copy() {
    System.arraycopy(array, 0, target, 0, array.length);
    return target;
  }
}
