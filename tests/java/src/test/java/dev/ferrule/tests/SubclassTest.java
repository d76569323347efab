package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Callback;
import dev.ferrule.FerruleException;
import dev.ferrule.Instance;
import dev.ferrule.TFloat32;
import fixture.Circle;
import fixture.FixtureModule;
import fixture.Ring;
import fixture.Scene;
import fixture.Shape;
import java.io.ByteArrayOutputStream;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class SubclassTest {
  static class Square extends Shape {
    @Override
    public double area() {
      return 4 * size() * size();
    }
  }

  private static Shape shape(DoubleSupplier area) {
    return new Shape() {
      @Override
      public double area() {
        return area.getAsDouble();
      }
    };
  }

  private static Instance dynamic(Callback area) {
    return Fixtures.module().subclass("Shape", Map.of("area", area));
  }

  @Test
  void hostSubclass() {
    class Stretched extends Square {
      @Override
      public void scale(double by) {
        super.scale(2 * by);
      }
    }
    class Halved extends Circle {
      Halved() {
        super(2);
      }

      @Override
      public double area() {
        return super.area() / 2;
      }
    }
    try (Shape square = new Stretched();
        Shape halved = new Halved();
        Scene scene = new Scene()) {
      FixtureModule.scaleShape(square, 1.5);
      assertEquals(36, FixtureModule.areaOf(square));
      assertEquals("shape", FixtureModule.nameOf(square));
      assertEquals("circle", halved.name());
      assertEquals(42, FixtureModule.totalArea(List.of(square, halved)));
      assertEquals(6.0, call("Shape.area", halved));
      scene.add(square);
      assertSame(square, scene.first());
      assertSame(square, square.share());
      assertSame(square, call("Scene.pop", scene));
    }
  }

  @Test
  void hostSubclassWithoutAWrapper() {
    Callback scale = in -> call("Shape.scale.base", in[0], 2 * (Double) in[1]);
    try (Instance circle = Fixtures.module().subclass("Circle", Map.of("scale", scale), 1);
        Scene scene = new Scene()) {
      call("scale_shape", circle, 2);
      assertEquals(48.0, call("area_of", circle));
      call("Scene.add", scene, circle);
      assertSame(circle, call("Scene.first", scene));
      scene.first().scale(0.25);
      assertEquals(2, ((Circle) scene.first()).radius());
    }
    Map<String, Callback> misspelt = Map.of("aera", in -> 1.0);
    error(
        IllegalArgumentException.class,
        () -> Fixtures.module().subclass("Circle", misspelt, 1),
        "aera");
  }

  @Test
  void methodThatIsNotOverriddenStaysNative() {
    // Each call of Java code would give a closed object a new reference.
    Shape square = new Square();
    try (Shape owner = square.retain()) {
      assertNotSame(square, owner);
      square.close();
      FixtureModule.scaleShape(owner, 2);
      assertEquals("shape", FixtureModule.nameOf(owner));
      assertTrue(square.isClosed());
      assertEquals(16, owner.area());
      assertFalse(square.isClosed());
    }
  }

  @Test
  void classWithoutATrampolineCannotBeSubclassed() {
    error(IllegalArgumentException.class, () -> new Ring(2, 1) {}, "Ring", "trampoline");
  }

  @Test
  void missingOverride(@TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(folder.resolve("Blank.java"), "class Blank extends fixture.Shape {}");
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    String[] arguments = {
      "-XDrawDiagnostics", "-cp", System.getProperty("java.class.path"), source.toString()
    };
    assertNotEquals(0, ToolProvider.getSystemJavaCompiler().run(null, said, said, arguments));
    assertTrue(said.toString(StandardCharsets.UTF_8).contains("override.abstract: Blank, area()"));

    error(
        IllegalArgumentException.class,
        () -> Fixtures.module().subclass("Shape", Map.of()),
        "abstract",
        "area");
  }

  @Test
  void overrideError() {
    RuntimeException thrown = new UnsupportedOperationException();
    DoubleSupplier fail =
        () -> {
          throw thrown;
        };
    for (Instance shape : List.of(shape(fail), dynamic(in -> fail.getAsDouble()))) {
      assertSame(thrown, error(thrown.getClass(), () -> call("area_of", shape)));
      Shape typed = Shape.castFrom(shape);
      assertSame(thrown, error(thrown.getClass(), () -> FixtureModule.areaOf(typed)));
      assertSame(thrown, error(thrown.getClass(), () -> FixtureModule.areaOnThread(typed)));
    }
    error(IllegalArgumentException.class, () -> call("area_of", dynamic(in -> "four")), "float64");
  }

  @Test
  void deferredError() {
    RuntimeException thrown = new UnsupportedOperationException();
    DoubleSupplier fail =
        () -> {
          throw thrown;
        };
    try (Scene scene = new Scene()) {
      scene.watch(shape(fail));
      assertSame(thrown, error(thrown.getClass(), () -> scene.waitFor(4)));
    }
  }

  @Test
  void overrideOnThread() {
    AtomicReference<Thread> ran = new AtomicReference<>();
    Shape square =
        new Square() {
          @Override
          public double area() {
            ran.set(Thread.currentThread());
            System.gc();
            return super.area();
          }
        };
    assertEquals(4, FixtureModule.areaOnThread(square));
    assertEquals("ferrule-native", ran.get().getName());
    assertEquals(1.0, call("area_on_thread", dynamic(in -> call("Shape.size", in[0]))));
  }

  @Test
  void adaptedOverride() {
    Shape square =
        new Square() {
          @Override
          public void sample(TFloat32 out) {
            super.sample(out);
            out.setFloat(10, 0);
          }
        };
    assertEquals(12, FixtureModule.sampleSum(square, 3));
    Callback fill =
        in -> {
          ((TFloat32) in[1]).setFloat(5, 1);
          return null;
        };
    Map<String, Callback> overrides = Map.of("sample", fill);
    assertEquals(5.0, call("sample_sum", Fixtures.module().subclass("Circle", overrides, 1), 2));
  }

  @Test
  void hostObjectLifetime() {
    for (Supplier<Instance> make :
        List.<Supplier<Instance>>of(Square::new, () -> selfReferring())) {
      for (String method : List.of("add", "adopt", "watch")) {
        WeakReference<Instance> shape;
        try (Scene scene = new Scene()) {
          shape = give(make, it -> call("Scene." + method, scene, it));
          System.gc();
          assertFalse(shape.refersTo(null), method);
          assertEquals(4, scene.total(), method);
        }
        assertTrue(NoLeaks.collectUntil(() -> shape.refersTo(null)), method);
      }
    }
    assertTrue(NoLeaks.collectUntil(() -> FixtureModule.objectsAlive() == 0));
    assertEquals(4, FixtureModule.areaFrom(Square::new));
  }

  @Test
  void closedHostObjectStillServesNativeCode() {
    try (Scene scene = new Scene()) {
      Shape square = new Square();
      scene.add(square);
      square.close();
      error(IllegalStateException.class, square::size, "closed");
      assertEquals(4, scene.total());
      square.close();
      assertSame(square, scene.pop().orElseThrow());
      assertEquals(1, square.size());

      scene.adopt(square);
      error(FerruleException.class, square::size, "unique_ptr");
      assertSame(square, scene.disown().orElseThrow());
      assertEquals(4, FixtureModule.areaOf(square));
    }
  }

  /** Another thread may close it in the midst of a call that has yet to reach the override. */
  @Test
  void faceKeepsItsHostObject() {
    Shape[] face = new Shape[1];
    WeakReference<Instance> host =
        give(SubclassTest::selfReferring, it -> face[0] = Shape.castFrom(it));
    face[0].close();
    System.gc();
    assertFalse(host.refersTo(null));
    assertTrue(face[0].isClosed());
  }

  private static Instance selfReferring() {
    AtomicReference<Instance> self = new AtomicReference<>();
    self.set(dynamic(in -> in[0] == self.get() ? 4.0 : 0.0));
    return self.get();
  }

  private static WeakReference<Instance> give(Supplier<Instance> make, Consumer<Instance> take) {
    Instance shape = make.get();
    take.accept(shape);
    return new WeakReference<>(shape);
  }
}
