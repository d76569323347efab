package arrays;

import dev.ferrule.ndarray.Shape;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Copies a view of a 256 x 256 x 3 image into a contiguous array of the same kind. */
@State(Scope.Thread)
public class StridedCopy {
  private static final int EDGE = 256;
  private static final int CHANNELS = 3;

  @Param({"heap", "tensor", "tensorflow-raw", "tensorflow-nio", "tensorflow-direct"})
  public String subject;

  @Param({"FLIPPED", "EVERY_OTHER", "CHANNEL", "CROPPED"})
  public String view;

  private Subject source;
  private Subject target;

  /** Checks every element of one copy. */
  @Setup
  public void setUp() {
    Subject image = Subject.allocate(subject, EDGE, EDGE, CHANNELS);
    forEach(image, (i, j, k) -> image.set(pixel(i, j, k), i, j, k));
    Subject.View kind = Subject.View.valueOf(view);
    source = image.view(kind);
    target = Subject.allocate(subject, source.shape());
    copy();
    forEach(
        target,
        (i, j, k) -> {
          if (target.get(i, j, k) != expected(kind, i, j, k)) {
            throw new AssertionError(subject + " copied " + view + " wrongly");
          }
        });
  }

  /** Copies the view. */
  @Benchmark
  public void copy() {
    source.copyTo(target);
  }

  private static float pixel(long i, long j, long k) {
    return (i * EDGE + j) * CHANNELS + k;
  }

  private static float expected(Subject.View view, long i, long j, long k) {
    return switch (view) {
      case FLIPPED -> pixel(i, EDGE - 1 - j, k);
      case EVERY_OTHER -> pixel(2 * i, 2 * j, k);
      case CHANNEL -> pixel(i, j, 1);
      case CROPPED -> pixel(i + 64, j + 64, k);
    };
  }

  private interface Visitor {
    void visit(long i, long j, long k);
  }

  private static void forEach(Subject array, Visitor visitor) {
    for (long[] at : Shape.of(array.shape()).coordinates()) {
      visitor.visit(at[0], at[1], at[2]);
    }
  }
}
