import dev.ferrule.TFloat32;
import digits.Model;
import ink.InkModule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Labels the images in one Parquet table, and writes another. The arguments are their paths. */
public final class Score {
  private static final int BATCH_SIZE = 256;
  private static final int PIXELS = 64;

  private Score() {}

  public static void main(String[] args) throws IOException {
    // Spark runs a task on each core, so a run keeps to one thread.
    try (SparkSession spark = SparkSession.builder().getOrCreate();
        Model model = new Model(Map.of("threads", 1))) {
      score(spark.read().parquet(args[0]), model).write().parquet(args[1]);
    }
  }

  static Dataset<Row> score(Dataset<Row> images, Model model) {
    // A closure is deserialised for every task. An executor deserialises a broadcast once.
    Broadcast<Model> shared =
        JavaSparkContext.fromSparkContext(images.sparkSession().sparkContext()).broadcast(model);
    MapPartitionsFunction<Row, Row> scorer =
        rows ->
            Stream.generate(() -> nextBatch(rows))
                .takeWhile(batch -> !batch.isEmpty())
                .flatMap(batch -> scoreBatch(batch, shared.value()).stream())
                .iterator();
    StructType schema = StructType.fromDDL("id long, digit long, confidence float");
    return images.select("id", "pixels").mapPartitions(scorer, Encoders.row(schema));
  }

  private static List<Row> nextBatch(Iterator<Row> rows) {
    List<Row> batch = new ArrayList<>();
    while (batch.size() < BATCH_SIZE && rows.hasNext()) {
      batch.add(rows.next());
    }
    return batch;
  }

  private static List<Row> scoreBatch(List<Row> batch, Model model) {
    float[][] pixels = new float[batch.size()][PIXELS];
    for (int i = 0; i < batch.size(); i++) {
      List<Float> image = batch.get(i).getList(1);
      for (int j = 0; j < PIXELS; j++) {
        pixels[i][j] = image.get(j);
      }
    }
    List<Row> scored = new ArrayList<>();
    try (TFloat32 images = TFloat32.copyOf(pixels);
        TFloat32 features = InkModule.normalize(images);
        var results = model.run(features)) {
      for (int i = 0; i < batch.size(); i++) {
        long digit = results.label().getLong(i);
        float confidence = results.probabilities().getFloat(i, digit);
        scored.add(RowFactory.create(batch.get(i).getLong(0), digit, confidence));
      }
    }
    return scored;
  }
}
