import dev.ferrule.Complex;
import dev.ferrule.Ferrule;
import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.FerruleStream;
import dev.ferrule.Instance;
import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.TFloat32;
import dev.ferrule.TFloat64;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.onnx.Ops;
import drawing.BadDigit;
import drawing.Camera;
import drawing.Circle;
import drawing.Cursor;
import drawing.DrawingModule;
import drawing.Int32OrString;
import drawing.ParseError;
import drawing.Point;
import drawing.Scene;
import drawing.Series;
import drawing.Shape;
import drawing.Side;
import drawing.Style;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import polygons.Triangle;
import sampler.Border;
import sampler.Counter;
import sampler.Peak;
import sampler.SamplerModule;
import sampler.Signal;

/** Uses the generated wrappers and the stored values. With a path, it writes the stream there. */
final class Consumer {
  private static final class Square extends Shape {
    @Override
    public double area() {
      return 4;
    }

    @Override
    public void grow(double by) {
      super.grow(10 * by);
    }

    @Override
    public void shade(TFloat32 levels) {
      levels.setFloat(0.5f, 1);
    }
  }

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
    subclasses();
    ownership();
    protocols();
    values();
    longCalls();
    stored();
    untypedSubclass();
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
      check(5f, model.runAsync(row()).join().y().getFloat(0, 1));
      check("onnx", model.untyped().metadata().get("format"));
      check(true, model.untyped().select("y").profile(Map.of("x", row())).get(0).seconds() >= 0);
    }
    check(7f, SamplerModule.predict(SamplerModule.packedModel(), 3));
  }

  private static void subclasses() {
    try (Scene scene = new Scene()) {
      Square square = new Square();
      scene.add(square);
      scene.add(new Square());
      scene.add(new Triangle(2));
      System.gc();
      check(true, scene.first() == square);
      check(20.5, DrawingModule.doubled(square));
      List<Double> areas = new ArrayList<>();
      scene.forEach(shape -> areas.add(shape.area()));
      check(List.of(4.0, 4.0, 2.0), areas);
      check(2.0, ((Triangle) scene.share()).sides().getDouble(1));
    }
  }

  /** This loads a second copy of the library, after which a stored path could mean either. */
  private static void untypedSubclass() {
    try (FerruleModule module = FerruleModule.load("libdrawing.so");
        Instance dynamic = module.subclass("Shape", Map.of("area", in -> 9.0))) {
      check(9.0, module.call("Shape.area", dynamic));
    }
  }

  private static void ownership() {
    Scene scene = new Scene();
    Circle circle = (Circle) DrawingModule.parse("circle");
    check(List.of(7, 3.0), List.of(circle.tag(), circle.area()));
    scene.adopt(circle);
    check(FerruleException.class, thrown(circle::area).getClass());
    Shape first = scene.first();
    check(3.0, first.area());
    List<Shape> lent = new ArrayList<>();
    DrawingModule.visit(scene, lent::add);
    thrown(first::area);
    thrown(lent.get(0)::area);
    check(true, scene.find(1).isEmpty());
    try (Camera camera = new Camera()) {
      camera.setZoom(2);
      scene.watch(camera);
    }
    scene.camera().setZoom(5);
    Cursor cursor = scene.cursor();
    scene.close();
    check(30.0, cursor.total());
  }

  private static void protocols() {
    Series series = new Series(new double[] {1, 2});
    Series twin = series.copy();
    check(List.of(series, series.hashCode()), List.of(twin, twin.hashCode()));
    twin.set(1, 3);
    check(true, series.compareTo(twin) < 0);
    check(3.0, series.plus(twin).get(3));
    check(List.of(2, "2 long"), List.of(series.size(), series.toString()));
    Series.setPrecision(Series.precision() + 1);
    check(
        List.of(64, "metre", 3), List.of(DrawingModule.MAX_LAYERS, Series.UNIT, Series.precision()));
    IllegalArgumentException error = (ParseError) thrown(() -> DrawingModule.parse("?"));
    check(BadDigit.class, error.getClass());
  }

  private static void values() {
    Int32OrString three = new Int32OrString.OfInt32(3);
    EnumSet<Side> both = EnumSet.of(Side.TOP, Side.BOTTOM);
    Style style = DrawingModule.inverted(Style.builder().width(three).borders(both).build());
    check(
        List.of(List.of(254, 2, 3), three, both),
        List.of(style.color(), style.width(), style.borders()));
    check(Duration.ofMillis(250), Style.builder().build().fade());
    check(style, style.toBuilder().build());
    check(1, DrawingModule.kind(new Int32OrString.OfString("auto")));
    check(true, thrown(() -> DrawingModule.red(List.of(13, 0, 0))).toString().contains("'color'"));
    check(3.0, DrawingModule.second(TFloat64.copyOf(new double[] {1, 2, 3, 4}, 2, 2)));
    check(Set.of(1, 2), DrawingModule.distinct(List.of(2, 1, 2)));
    check(List.of(0.5, 2.0), DrawingModule.halves(new double[] {1, 4}));
    float[] row = {1, 2};
    DrawingModule.clear(row);
    check(new float[] {0, 2}, row);
    check(new Complex(1, -2), DrawingModule.conjugate(new Complex(1, 2)));
    check(Duration.ofSeconds(4), DrawingModule.twice(Duration.ofSeconds(2)));
    check("b", DrawingModule.stem(Path.of("a/b.c")));
  }

  private static void longCalls() {
    Runnable interrupted = () -> DrawingModule.climb(-1, Thread.currentThread()::interrupt);
    check(CancellationException.class, thrown(interrupted).getClass());
    check(true, Thread.interrupted());

    // The second call gets the one worker only once the first has stopped.
    ExecutorService worker = Executors.newSingleThreadExecutor();
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<Long> endless =
        Ferrule.withExecutor(
            worker, () -> DrawingModule.climbAsync(-1, () -> started.complete(null)));
    started.join();
    endless.cancel(true);
    check(3L, Ferrule.withExecutor(worker, () -> DrawingModule.climbAsync(3, () -> {})).join());
    worker.shutdown();
    check(0.0, new Scene().totalAsync().join());

    try (FerruleStream<Long> powers = DrawingModule.powers(60)) {
      check(List.of(1L, 2L), powers.stream().limit(2).toList());
    }
    check(7L, DrawingModule.sum(DrawingModule.powers(3)));
    check(7L, DrawingModule.sum(List.of(3L, 4L)));
  }

  private static void checkSeries(Series series) {
    check(new Series(List.of(1.0, 2.0)), series);
    check(new Point(4, 5), series.origin());
    check(EnumSet.allOf(Side.class), series.style().borders());
    check(new Int32OrString.OfInt32(6), series.style().width());
    check(Duration.ofMillis(1500), series.style().fade());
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
      out.writeObject(new Series(List.of(1.0, 2.0)));
      out.writeObject(FerruleModule.load("libdrawing.so").call("Series", List.of(1.0, 2.0)));
      out.writeObject(EnumSet.of(Side.BOTTOM));
    }
  }

  private static void stored() throws IOException, ClassNotFoundException {
    check(5f, ((TFloat32) restore("array.bin")).getFloat(1, 2));
    check(3L, ((PackedFunc) restore("function.bin")).call(2));
    check(0, OnnxModel.of((FerruleModule) restore("model.bin")).outputIndex("y"));
    checkSeries((Series) restore("instance.bin"));
    check(
        List.of(Duration.ofMillis(1500), Set.of(1L, 2L), new Complex(1, 2), List.of(0.5, 2.0)),
        restore("kinds.bin"));

    try (var in = new ObjectInputStream(Files.newInputStream(Path.of("stream.bin")))) {
      check(2f, ((TFloat32) in.readObject()).getFloat(2));
      check(2f, ((Float32Array) in.readObject()).getFloat(1));
      check(3L, ((PackedFunc) in.readObject()).call(2));
      Object y = ((OnnxModel) in.readObject()).run(Map.of("x", row())).get("y");
      check(5f, ((TFloat32) y).getFloat(0, 1));
      check(5f, ((affine.Model) in.readObject()).run(row()).y().getFloat(0, 1));
      checkSeries((Series) in.readObject());
      check("2 long", in.readObject().toString());
      check(EnumSet.of(Side.BOTTOM), in.readObject());
    }
  }
}
