import dev.ferrule.TFloat32;
import hnsw.Index;
import hnsw.L2Space;
import hnsw.Neighbors;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Builds, saves and loads an index, and checks its recall against brute force. */
final class Recall {
  private static final int DIM = 16;
  private static final int K = 10;
  private static final Random RANDOM = new Random(0);
  private static final float[][] VECTORS = randomRows(2000);
  private static final float[][] QUERIES = randomRows(50);

  private Recall() {}

  public static void main(String[] args) {
    try (Index index = new Index(new L2Space(DIM));
        TFloat32 vectors = TFloat32.copyOf(VECTORS)) {
      index.add(vectors, LongStream.range(0, VECTORS.length).toArray());
      index.save("java.hnsw");
    }
    LongPredicate isEven = id -> id % 2 == 0;
    try (Index index = Index.load("java.hnsw", new L2Space(DIM));
        TFloat32 queries = TFloat32.copyOf(QUERIES);
        Neighbors all = index.search(queries, K);
        Neighbors even = index.search(queries, K, isEven)) {
      check("all", all, id -> true);
      check("even", even, isEven);
    }
  }

  private static void check(String name, Neighbors found, LongPredicate allowed) {
    double hits = 0;
    for (int q = 0; q < QUERIES.length; q++) {
      float[] query = QUERIES[q];
      List<Integer> nearest =
          IntStream.range(0, VECTORS.length)
              .filter(allowed::test)
              .boxed()
              .sorted(Comparator.comparingDouble(id -> distance(query, VECTORS[id])))
              .limit(K)
              .toList();
      for (int i = 0; i < K; i++) {
        hits += nearest.contains((int) found.ids().getLong(q, i)) ? 1 : 0;
      }
    }
    double recall = hits / (QUERIES.length * K);
    System.out.printf(Locale.ROOT, "%s: recall %.3f%n", name, recall);
    if (recall < 0.95) {
      throw new AssertionError("That is too low.");
    }
  }

  private static double distance(float[] a, float[] b) {
    double sum = 0;
    for (int i = 0; i < DIM; i++) {
      sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
  }

  private static float[][] randomRows(int count) {
    float[][] rows = new float[count][DIM];
    for (float[] row : rows) {
      for (int i = 0; i < DIM; i++) {
        row[i] = RANDOM.nextFloat();
      }
    }
    return rows;
  }
}
