import dev.ferrule.Ferrule;
import dev.ferrule.FerruleModule;
import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.TFloat32;
import dev.ferrule.TFloat64;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.onnx.Ops;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import sampler.Border;
import sampler.Counter;
import sampler.Peak;
import sampler.SamplerModule;
import sampler.Signal;

/** Uses the generated wrappers and the stored values. With a path, it writes the stream there. */
final class Consumer {
  public static void main(String[] args) throws IOException, ClassNotFoundException {
    if (args.length > 0) {
      write(Path.of(args[0]));
      return;
    }
    scalars();
    arrays();
    declaredTypes();
    functions();
    models();
    stored();
    System.out.println("passed");
  }

  private static void check(Object expected, Object actual) {
    if (!Objects.deepEquals(expected, actual)) {
      throw new AssertionError("expected " + expected + ", got " + actual);
    }
  }

  private static RuntimeException thrown(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException e) {
      return e;
    }
    throw new AssertionError("nothing was thrown");
  }

  private static void scalars() {
    check(41L, SamplerModule.add(40));
    check(-1L, SamplerModule.choose(false, 255, -1L));
    check("Hi \uD83D\uDE42", SamplerModule.greet("\uD83D\uDE42"));
    check(new byte[] {0, 2}, SamplerModule.tail(new byte[] {1, 0, 2}));
    check(ArithmeticException.class, thrown(() -> SamplerModule.choose(true, 256, 0)).getClass());
    check(IllegalArgumentException.class, thrown(() -> SamplerModule.ramp(-1)).getClass());
  }

  private static void arrays() {
    try (TFloat32 values = TFloat32.vectorOf(1, 2);
        Signal signal = new Signal(3, 8)) {
      SamplerModule.scale(values.slice(Indices.flip()));
      check(20.0, SamplerModule.dot(values, values));
      check(6.0, SamplerModule.dot(TFloat64.vectorOf(2), TFloat64.vectorOf(3)));
      check(4f, ((TFloat32) SamplerModule.flip(values)).getFloat(0));
      check("b", SamplerModule.labels(List.of("a", "b")).getObject(1));
      check(16f, ((TFloat32) Ops.mul(values, values)).getFloat(1));
      check(List.of(8, 3L), List.of(signal.rate(), signal.size()));
    }
  }

  private static void declaredTypes() {
    check("b", SamplerModule.largest(Map.of("a", 1, "b", 2)).first());
    check(Border.MIRROR, SamplerModule.other());
    check(1.5f, SamplerModule.height(new Peak(0, 1.5f)));
    try (Counter counter = new Counter(1)) {
      counter.setTotal(Counter.ten().total());
      counter.add(2);
      check(12, counter.total());
    }
  }

  private static void functions() {
    check(new Peak(2, 2), SamplerModule.find(SamplerModule.ramp(4), x -> x > 1).orElseThrow());
    check(5L, SamplerModule.adder(2).applyAsLong(3));
    check("four", SamplerModule.apply(PackedFunc.of(in -> in[0]), "four"));
    RuntimeException own = new RuntimeException();
    PackedFunc failing =
        PackedFunc.of(
            in -> {
              throw own;
            });
    check(own, thrown(() -> SamplerModule.apply(failing, 0)));
  }

  private static TFloat32 row() {
    return TFloat32.vectorOf(1, 2).reshape(1, 2);
  }

  private static void models() {
    try (affine.Model model = new affine.Model(Map.of("threads", 1))) {
      check(5f, model.run(row()).y().getFloat(0, 1));
      check("x", model.untyped().inputs().get(0).name());
    }
    check(7f, SamplerModule.predict(SamplerModule.packedModel(), 3));
  }

  private static Object restore(String name) throws IOException {
    return Ferrule.deserialize(Files.readAllBytes(Path.of(name)));
  }

  private static void write(Path path) throws IOException {
    try (var out = new ObjectOutputStream(Files.newOutputStream(path))) {
      out.writeObject(SamplerModule.ramp(3));
      out.writeObject(Float32Array.vectorOf(1, 2));
      out.writeObject(FerruleModule.load("libsampler.so").function("add"));
      out.writeObject(OnnxModel.load(Path.of("affine.onnx")));
      out.writeObject(new affine.Model());
    }
  }

  private static void stored() throws IOException, ClassNotFoundException {
    check(5f, ((TFloat32) restore("array.bin")).getFloat(1, 2));
    check(3L, ((PackedFunc) restore("function.bin")).call(2));
    check(0, OnnxModel.of((FerruleModule) restore("model.bin")).outputIndex("y"));

    try (var in = new ObjectInputStream(Files.newInputStream(Path.of("stream.bin")))) {
      check(2f, ((TFloat32) in.readObject()).getFloat(2));
      check(2f, ((Float32Array) in.readObject()).getFloat(1));
      check(3L, ((PackedFunc) in.readObject()).call(2));
      Object y = ((OnnxModel) in.readObject()).run(Map.of("x", row())).get("y");
      check(5f, ((TFloat32) y).getFloat(0, 1));
      check(5f, ((affine.Model) in.readObject()).run(row()).y().getFloat(0, 1));
    }
  }
}
