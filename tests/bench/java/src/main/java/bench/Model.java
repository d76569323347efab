package bench;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.ferrule.TFloat32;
import java.nio.FloatBuffer;
import java.util.Map;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Runs run.py's small network on one thread, from a ready tensor to scores in a Java array. */
@State(Scope.Thread)
public class Model {
  private static final int FEATURES = 64;

  @Param({"1", "1000"})
  int rows;

  mlp.Model model;
  TFloat32 input;
  OrtSession session;
  Map<String, OnnxTensor> inputs;

  @Setup
  public void load() throws OrtException {
    Random random = new Random(1);
    float[] values = new float[rows * FEATURES];
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextFloat();
    }
    model = new mlp.Model(Map.of("threads", 1));
    input = TFloat32.vectorOf(values).reshape(rows, FEATURES);

    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    OrtSession.SessionOptions options = new OrtSession.SessionOptions();
    options.setIntraOpNumThreads(1);
    session = environment.createSession(System.getProperty("bench.model"), options);
    long[] shape = {rows, FEATURES};
    inputs = Map.of("x", OnnxTensor.createTensor(environment, FloatBuffer.wrap(values), shape));
    Check.close(onnxruntime(), ferrule());
  }

  @Benchmark
  public float[] ferrule() {
    try (mlp.Results results = model.run(input)) {
      return results.scores().toArray();
    }
  }

  @Benchmark
  public float[] onnxruntime() throws OrtException {
    try (OrtSession.Result results = session.run(inputs)) {
      return ((OnnxTensor) results.get(0)).getFloatBuffer().array();
    }
  }
}
