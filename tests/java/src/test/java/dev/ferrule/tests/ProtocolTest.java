package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.FerruleException;
import dev.ferrule.Instance;
import fixture.AddRule;
import fixture.Circle;
import fixture.Cursor;
import fixture.DeviceFault;
import fixture.FixtureModule;
import fixture.NextRule;
import fixture.ParseError;
import fixture.Ring;
import fixture.Scene;
import fixture.Series;
import fixture.Style;
import fixture.SyntaxFault;
import fixture.Table;
import java.io.NotSerializableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class ProtocolTest {
  private static Series series(Long... items) {
    return new Series(List.of(items));
  }

  @Test
  void objectEquality() {
    try (Circle circle = new Circle(1);
        Circle other = new Circle(1);
        Scene scene = new Scene()) {
      scene.add(circle);
      Instance first = scene.first();
      assertNotSame(circle, first);
      List<Object> all = List.of(circle, first, call("Scene.first", scene), other);
      assertEquals(Set.of(circle, other), new HashSet<>(all));
      assertEquals(scene.style(), scene.style());
      assertNotEquals(circle.style(), circle);

      Set<Instance> open = new HashSet<>(List.of(first));
      first.close();
      assertNotEquals(circle, first);
      assertTrue(open.remove(first));
      assertEquals(3, circle.area());
    }
    assertEquals(series(1L, 2L), series(1L, 2L));
    assertEquals(series(1L, 2L).hashCode(), call("Series", List.of(1, 2)).hashCode());
    assertNotEquals(series(1L), series(2L));
    assertNotEquals(series(1L), new Table(1));
    assertNotEquals(series(1L), null);
  }

  @Test
  void protocols() {
    try (Series series = series(1L, 2L, 3L)) {
      int size = series.size();
      assertEquals(3, size);
      assertEquals(3, series.len());
      series.set(0, 5);
      assertEquals(5, series.get(0));
      error(IndexOutOfBoundsException.class, () -> series.get(3));
      assertTrue(series.contains(5));
      assertFalse(series.contains(1));
      List<Long> items = new ArrayList<>();
      for (long item : series) {
        items.add(item);
      }
      assertEquals(List.of(5L, 2L, 3L), items);
      assertEquals("5 2 3", series.toString());
      assertEquals("Series(5 2 3)", series.repr());
      assertEquals("10 4 6 -5 -2 -3", series.times(2).plus(series.negate()).toString());
      assertEquals(523, series.call(10));
      List<Series> unsorted = List.of(series(9L), series, series(1L), series(9L));
      assertEquals("[1, 5 2 3, 9]", new TreeSet<>(unsorted).toString());
      assertEquals(3L, call("Series.__len__", series));
    }
    error(NoSuchElementException.class, series().iterator()::next);
  }

  @Test
  void changedWhileIterating() {
    Series series = series(1L, 2L);
    Iterator<Long> items = series.iterator();
    Iterator<?> dynamic = ((Iterable<?>) call("Series.__iter__", series)).iterator();
    assertEquals(1, items.next());
    assertEquals(1L, dynamic.next());
    series.append(3);
    error(FerruleException.class, items::hasNext, "changed");
    error(FerruleException.class, dynamic::hasNext, "changed");

    Iterator<Style> layers;
    try (Scene scene = new Scene()) {
      scene.addLayer().setLevel(1);
      scene.addLayer().setLevel(2);
      layers = scene.layers().iterator();
    }
    assertEquals(1, layers.next().level());
    assertEquals(2, layers.next().level());
    assertFalse(layers.hasNext());
    assertFalse(layers.hasNext());
  }

  @Test
  void typedExceptions() {
    IllegalArgumentException parse =
        error(ParseError.class, () -> FixtureModule.failTyped("parse"));
    assertEquals("a parse error", parse.getMessage());
    ParseError bracket = error(SyntaxFault.class, () -> FixtureModule.failTyped("bracket"));
    assertEquals("a bracket fault", bracket.getMessage());
    FerruleException device = error(DeviceFault.class, () -> call("fail_typed", "device"));
    assertEquals("runtime", device.kind());
  }

  @Test
  void constants() {
    assertEquals(64, FixtureModule.MAX_LAYERS);
    assertEquals("metre", Series.UNIT);
    assertEquals(64L, call("max_layers"));
    Series.setPrecision(7);
    assertEquals(7L, call("Series.precision"));
    call("Series.precision", 3);
    assertEquals(3, Series.precision());
  }

  @Test
  void nativeSize() {
    long before = Ferrule.live().bytes();
    try (Series series = series(1L)) {
      series.resize(1000);
      assertEquals(before + 8000, Ferrule.live().bytes());
      call("Series.resize", series, 10);
      assertEquals(before + 80, Ferrule.live().bytes());
    }
    // A gigabyte in all, which Java's own heap gives no reason to collect.
    for (int i = 0; i < 64; i++) {
      series().resize(2 << 20);
      assertTrue(Ferrule.live().bytes() < 600 << 20);
    }
  }

  @Test
  void copiedObject() {
    Series series = series(1L);
    Series copy = series.copy();
    Object dynamic = call("Series.__copy__", series);
    series.append(2);
    assertEquals("1 2, 1, 1", series + ", " + copy + ", " + dynamic);
    Cursor cursor;
    try (Table table = new Table(4);
        Cursor original = new Cursor(table)) {
      cursor = original.copy();
    }
    assertEquals(4, cursor.sum());
    error(IllegalArgumentException.class, new Ring(2, 1)::copy, "Circle");
  }

  @Test
  void serializedObject(@TempDir Path folder) throws Exception {
    Series series = series(1L, 2L);
    List<Series> copies = Streams.copy(List.of(series, series));
    assertEquals(List.of(series, series), copies);
    assertEquals(
        series, assertInstanceOf(Series.class, Ferrule.deserialize(Ferrule.serialize(series))));
    assertThrows(NotSerializableException.class, () -> Streams.write(new Table(1)));

    Path file = Files.write(folder.resolve("series"), Streams.write(series));
    assertEquals("fixture.Series 1 2", Child.java(Reader.class, "-Dfile=" + file).output());
  }

  @Test
  void serializedHierarchy() throws Exception {
    assertEquals(6, Streams.copy(new AddRule(5)).apply(1));
    assertInstanceOf(NextRule.class, Streams.copy(new NextRule()));
  }

  @Test
  void objectsBehaveWithoutAWrapper() throws Exception {
    assertEquals(
        List.of(
            "false true true 1 2",
            "IllegalArgumentException fixture.SyntaxFault fixture.ParseError"),
        Child.java(Unwrapped.class).output().lines().toList());
  }

  /** Reads an object before it has used the wrapper. */
  static final class Reader {
    private Reader() {}

    public static void main(String[] args) throws Exception {
      Object read = Streams.read(Files.readAllBytes(Path.of(System.getProperty("file"))));
      System.out.println(read.getClass().getName() + " " + read);
    }
  }

  /** Never uses the wrapper. */
  static final class Unwrapped {
    private Unwrapped() {}

    public static void main(String[] args) throws Exception {
      Object series = call("Series", List.of(1, 2));
      Object copy = Streams.copy(series);
      System.out.printf(
          "%s %s %s %s%n",
          copy instanceof Series, copy.equals(series), copy.hashCode() == series.hashCode(), copy);
      RuntimeException thrown =
          assertThrows(RuntimeException.class, () -> call("fail_typed", "bracket"));
      FerruleException cause = (FerruleException) thrown.getCause();
      String base = ((FerruleException) cause.getCause()).kind();
      System.out.println(thrown.getClass().getSimpleName() + " " + cause.kind() + " " + base);
    }
  }
}
