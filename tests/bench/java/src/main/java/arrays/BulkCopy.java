package arrays;

import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.Float32Array;
import java.util.Arrays;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Moves 1 MiB of floats into an array, into another, and out again. */
@State(Scope.Thread)
public class BulkCopy {
  private static final int EDGE = 512;
  private static final int SIZE = EDGE * EDGE;

  @Param({"heap", "tensor", "arraycopy"})
  public String subject;

  private final float[] input = new float[SIZE];
  private final float[] output = new float[SIZE];
  private Runnable write;
  private Runnable copy;
  private Runnable read;

  /** Checks that the three steps deliver the input. */
  @Setup
  public void setUp() {
    for (int i = 0; i < SIZE; i++) {
      input[i] = i;
    }
    if (subject.equals("arraycopy")) {
      float[] first = new float[SIZE];
      float[] second = new float[SIZE];
      write = () -> System.arraycopy(input, 0, first, 0, SIZE);
      copy = () -> System.arraycopy(first, 0, second, 0, SIZE);
      read = () -> System.arraycopy(second, 0, output, 0, SIZE);
    } else {
      Float32Array first = allocate();
      Float32Array second = allocate();
      write = () -> first.write(input);
      copy = () -> first.copyTo(second);
      read = () -> second.read(output);
    }
    write();
    copy();
    read();
    if (!Arrays.equals(input, output)) {
      throw new AssertionError(subject + " lost its elements");
    }
  }

  private Float32Array allocate() {
    return subject.equals("heap") ? Float32Array.ofShape(EDGE, EDGE) : TFloat32.ofShape(EDGE, EDGE);
  }

  /** Copies from a Java array. */
  @Benchmark
  public void write() {
    write.run();
  }

  /** Copies between two arrays of one kind. */
  @Benchmark
  public void copy() {
    copy.run();
  }

  /** Copies to a Java array. */
  @Benchmark
  public void read() {
    read.run();
  }
}
