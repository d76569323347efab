package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Callback;
import dev.ferrule.FerruleException;
import dev.ferrule.Instance;
import dev.ferrule.TFloat64;
import fixture.Circle;
import fixture.Cursor;
import fixture.FixtureModule;
import fixture.Scene;
import fixture.Shape;
import fixture.Style;
import fixture.Table;
import fixture.Window;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class OwnershipTest {
  @Test
  void sharedArgument() {
    try (Scene scene = new Scene()) {
      try (Circle circle = new Circle(1);
          Shape share = circle.share()) {
        scene.add(circle);
        call("Scene.add", scene, share);
        scene.observe(circle);
        circle.scale(2);
      }
      assertEquals(24, scene.total());
      scene.pop().orElseThrow().close();
      scene.observed().orElseThrow().close();
      ((Instance) call("Scene.pop", scene)).close();
      assertTrue(scene.observed().isEmpty());
    }
  }

  @Test
  void uniqueArgument() {
    try (Scene scene = new Scene();
        Circle circle = new Circle(1);
        Circle second = circle.retain();
        Circle shared = new Circle(2)) {
      scene.adopt(circle);
      error(FerruleException.class, circle::area, "unique_ptr");
      error(FerruleException.class, () -> call("Scene.adopt", scene, second), "unique_ptr");
      assertEquals(3, scene.disown().orElseThrow().area());
      scene.add(shared);
      error(FerruleException.class, () -> scene.adopt(shared), "shared");
      assertEquals(12, shared.area());
    }
  }

  @Test
  void pointerArgument() {
    try (Circle circle = new Circle(1);
        Scene scene = new Scene()) {
      assertEquals("circle", FixtureModule.nameOf(circle));
      assertEquals("nothing", FixtureModule.nameOf(null));
      assertEquals("nothing", call("name_of", (Object) null));
      error(IllegalArgumentException.class, () -> scene.watch(null), "Shape");
      assertTrue(scene.find("circle").isEmpty());
      assertNull(call("Scene.find", scene, "circle"));
    }
  }

  @Test
  void keptArgument() {
    Cursor made = new Cursor(new Table(100));
    Object dynamic = call("Cursor", call("Table", 7));
    Scene scene = new Scene();
    Cursor given;
    Window window;
    try (Table table = new Table(3);
        Circle circle = new Circle(1);
        TFloat64 samples = TFloat64.vectorOf(1, 2)) {
      given = table.cursor();
      window = new Window(samples);
      scene.watch(circle);
      scene.setTable(table);
      table.append(5);
    }
    System.gc();
    assertEquals(100, made.sum());
    assertEquals(7L, call("Cursor.sum", dynamic));
    assertEquals(8, given.sum());
    assertEquals(2, window.last());
    assertEquals(3, scene.total());
    assertTrue(scene.table().isPresent());
  }

  @Test
  void borrowedResult() {
    Scene scene = new Scene();
    Style first = scene.addLayer();
    first.setLevel(3);
    assertEquals(3, first.level());
    Object second = call("Scene.add_layer", scene);
    error(FerruleException.class, first::level, "borrowed", "changed");
    scene.adopt(new Circle(1));
    error(FerruleException.class, () -> call("Style.level", second), "borrowed");

    Shape largest = scene.largest();
    scene.close();
    System.gc();
    assertEquals(3, largest.area());
    error(IllegalArgumentException.class, () -> largest.scale(2), "const");
  }

  @Test
  void liveMember() {
    Style style;
    try (Scene scene = new Scene()) {
      style = scene.style();
      scene.style().setLevel(5);
      scene.addLayer().close();
      assertEquals(5, style.level());
      call("Style.level", call("Scene.style", scene), 6);
    }
    assertEquals(6, style.level());
  }

  @Test
  void lentArgument() {
    List<Instance> lent = new ArrayList<>();
    assertEquals(
        12,
        FixtureModule.lendShape(
            shape -> {
              shape.scale(2);
              lent.add(shape);
            }));
    Callback visit =
        in -> {
          lent.add((Instance) in[0]);
          return call("Shape.scale", in[0], 3);
        };
    assertEquals(27.0, call("lend_shape", visit));
    for (Instance shape : lent) {
      error(FerruleException.class, () -> call("Shape.area", shape), "lent");
    }

    List<Style> styles = new ArrayList<>();
    Shape square =
        new SubclassTest.Square() {
          @Override
          public void restyle(Style style) {
            style.setLevel(9);
            styles.add(style);
          }
        };
    assertEquals(9, FixtureModule.restyledLevel(square));
    error(FerruleException.class, styles.get(0)::level, "lent");
    assertEquals(15, FixtureModule.lendView(numbers -> numbers.setDouble(10, 0)));
  }
}
