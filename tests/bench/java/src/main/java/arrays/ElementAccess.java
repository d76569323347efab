package arrays;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Reads and writes each element of a cube by its coordinates. */
@State(Scope.Thread)
@OperationsPerInvocation(ElementAccess.SIZE)
public class ElementAccess {
  static final int EDGE = 32;
  static final int SIZE = EDGE * EDGE * EDGE;

  @Param({
    "heap",
    "tensor",
    "tensor-as-array",
    "tensorflow-raw",
    "tensorflow-nio",
    "tensorflow-direct"
  })
  public String subject;

  private Subject array;

  /** Checks that what is written is read. */
  @Setup
  public void setUp() {
    array = Subject.allocate(subject, EDGE, EDGE, EDGE);
    set();
    if (get() != (long) SIZE * (SIZE - 1) / 2 || array.get(1, 2, 3) != (EDGE + 2) * EDGE + 3) {
      throw new AssertionError(subject + " lost its elements");
    }
  }

  /** Sums as integers, since a chain of float additions would hide the access. */
  @Benchmark
  public long get() {
    long sum = 0;
    for (int i = 0; i < EDGE; i++) {
      for (int j = 0; j < EDGE; j++) {
        for (int k = 0; k < EDGE; k++) {
          sum += (int) array.get(i, j, k);
        }
      }
    }
    return sum;
  }

  /** Writes 0, 1, 2... */
  @Benchmark
  public void set() {
    int next = 0;
    for (int i = 0; i < EDGE; i++) {
      for (int j = 0; j < EDGE; j++) {
        for (int k = 0; k < EDGE; k++) {
          array.set(next++, i, j, k);
        }
      }
    }
  }
}
