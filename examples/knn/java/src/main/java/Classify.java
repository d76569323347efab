import dev.ferrule.TFloat32;
import dev.ferrule.TInt64;
import java.nio.file.Path;
import java.util.Locale;
import knn.KnnModule;

/** Classifies the digits in a folder of .npy files, and prints the accuracy. */
final class Classify {
  private Classify() {}

  public static void main(String[] args) {
    try (TFloat32 points = TFloat32.load(Path.of(args[0], "points.npy"));
        TInt64 labels = TInt64.load(Path.of(args[0], "labels.npy"));
        TFloat32 queries = TFloat32.load(Path.of(args[0], "queries.npy"));
        TInt64 expected = TInt64.load(Path.of(args[0], "expected.npy"));
        TInt64 found = KnnModule.classify(points, labels, queries, 3)) {
      double right = 0;
      for (long i = 0; i < found.size(); i++) {
        right += found.getLong(i) == expected.getLong(i) ? 1 : 0;
      }
      System.out.printf(Locale.ROOT, "%.6f%n", right / found.size());
    }
  }
}
