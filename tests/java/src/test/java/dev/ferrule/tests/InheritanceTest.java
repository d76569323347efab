package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleModule;
import dev.ferrule.Instance;
import fixture.Circle;
import fixture.FixtureModule;
import fixture.Ring;
import fixture.Scene;
import fixture.Shape;
import fixture.Table;
import fixture_peer.Triangle;
import java.lang.reflect.Modifier;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class InheritanceTest {
  @Test
  void derivedForBase() {
    try (Circle circle = new Circle(2);
        Ring ring = new Ring(2, 1)) {
      assertEquals(12, FixtureModule.areaOf(circle));
      List<Circle> circles = List.of(circle, ring);
      assertEquals(21, FixtureModule.totalArea(circles));
      assertEquals("circle", FixtureModule.classify(ring));
      ring.scale(2);
      assertEquals(List.of(4.0, 45.0, "ring"), List.of(ring.radius(), ring.area(), ring.name()));

      assertEquals(57.0, call("total_area", circles));
      assertEquals("circle", call("classify", ring));
      assertEquals(4.0, call("Shape.size", ring));
      error(IllegalArgumentException.class, () -> call("Ring.hole", circle), "Ring");
    }
  }

  @Test
  void mostDerivedClass() {
    try (Shape ring = FixtureModule.makeShape("ring").orElseThrow();
        Shape disc = FixtureModule.parseShape("disc");
        Instance dynamic = (Instance) call("make_shape", "ring");
        Scene scene = new Scene()) {
      assertEquals(1, assertInstanceOf(Ring.class, ring).hole());
      assertInstanceOf(Ring.class, ring.retain());
      assertEquals(Circle.class, disc.getClass());
      assertEquals("disc", disc.name());
      assertEquals("fixture.Ring", dynamic.toString());
      scene.adopt(ring);
      assertEquals("ring", assertInstanceOf(Ring.class, scene.largest()).name());
    }
  }

  @Test
  void abstractClass() throws Exception {
    assertTrue(Modifier.isAbstract(Shape.class.getModifiers()));
    assertTrue(Modifier.isAbstract(Shape.class.getMethod("area").getModifiers()));
    assertEquals(0, Shape.class.getConstructors().length);
    try (Instance bare = (Instance) call("Shape")) {
      error(IllegalArgumentException.class, assertInstanceOf(Shape.class, bare)::area, "abstract");
    }
    assertFalse(Fixtures.module().functionNames().contains("Shape.area.base"));
  }

  @Test
  void baseFromAnotherModule() {
    try (Triangle triangle = new Triangle(4);
        FerruleModule peer = FerruleModule.load(Fixtures.path("fixture_peer"));
        Instance dynamic = (Instance) peer.call("Triangle", 2);
        Scene scene = new Scene()) {
      assertEquals(8, FixtureModule.areaOf(triangle));
      triangle.scale(0.5);
      assertEquals(2, triangle.area());
      scene.add(triangle);
      assertEquals(2, assertInstanceOf(Triangle.class, scene.first()).side());
      assertEquals(2.0, call("area_of", dynamic));
      assertEquals("triangle", Shape.castFrom(dynamic).name());
      error(ClassCastException.class, () -> Table.castFrom(dynamic), "Triangle", "Table");
    }
  }
}
