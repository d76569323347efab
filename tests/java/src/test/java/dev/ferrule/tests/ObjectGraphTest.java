package dev.ferrule.tests;

import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Instance;
import fixture.Circle;
import fixture.Cursor;
import fixture.FixtureModule;
import fixture.Ring;
import fixture.Scene;
import fixture.Shape;
import fixture.Style;
import fixture.Table;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random graphs of kept, shared, borrowed and subclassed objects, which eight threads share. */
class ObjectGraphTest {
  private static final int THREADS = 8;

  /** What the rules of ownership may refuse. */
  private static final Pattern REFUSALS =
      Pattern.compile(
          "is closed|borrowed|unique_ptr|given away|is shared|no longer be used|const"
              + "|taken no shape|_M_range_check|deadlock");

  @Test
  void objectGraphStress() throws Exception {
    stress(15, 1500);
  }

  @Test
  @Tag("full")
  void objectGraphStressAtLength() throws Exception {
    stress(16, 40_000);
  }

  private static void stress(int seed, int steps) throws Exception {
    NoLeaks.check();
    long before = FixtureModule.objectsAlive();
    int done = new Graph().run(seed, steps);
    assertTrue(done > THREADS * steps / 3, "only " + done + " steps were not refused");
    NoLeaks.check();
    assertEquals(before, FixtureModule.objectsAlive());
  }

  /** A few places for objects of one class. */
  private static final class Slots<T extends Instance> {
    private final AtomicReferenceArray<T> slots = new AtomicReferenceArray<>(12);
    private final Supplier<T> make;

    Slots(Supplier<T> make) {
      this.make = make;
    }

    T get(Random random) {
      int index = random.nextInt(slots.length());
      T found = slots.get(index);
      if (found == null || found.isClosed()) {
        found = make.get();
        slots.set(index, found);
      }
      return found;
    }

    /** Closes what was there, or leaves it to the collector. */
    void put(Random random, T object) {
      T old = slots.getAndSet(random.nextInt(slots.length()), object);
      if (old != null && random.nextBoolean()) {
        old.close();
      }
    }
  }

  private static final class Graph {
    private final Slots<Shape> shapes = new Slots<>(SubclassTest.Square::new);
    private final Slots<Scene> scenes = new Slots<>(Scene::new);
    private final Slots<Table> tables = new Slots<>(() -> new Table(3));
    private final Slots<Cursor> cursors = new Slots<>(() -> new Cursor(new Table(3)));
    private final Slots<Style> styles = new Slots<>(Style::new);

    /** Gives how many steps were not refused. */
    int run(int seed, int steps) throws Exception {
      AtomicInteger done = new AtomicInteger();
      Expect.onThreads(
          THREADS,
          thread -> {
            Random random = new Random(100L * seed + thread);
            for (int i = 1; i <= steps; i++) {
              try {
                step(random);
                done.incrementAndGet();
              } catch (RuntimeException e) {
                if (!REFUSALS.matcher(String.valueOf(e.getMessage())).find()) {
                  throw e;
                }
              }
              if (i % 750 == 90 * thread) {
                System.gc();
              }
            }
          });
      return done.get();
    }

    private void step(Random random) {
      Scene scene = scenes.get(random);
      Shape shape = shapes.get(random);
      switch (random.nextInt(26)) {
        case 0 -> shapes.put(random, random.nextBoolean() ? new Circle(1) : new Ring(2, 1));
        case 1 -> shapes.put(random, new SubclassTest.Square());
        case 2 ->
            shapes.put(
                random,
                Shape.castFrom(Fixtures.module().subclass("Shape", Map.of("area", in -> 2.0))));
        case 3 -> scenes.put(random, new Scene());
        case 4 -> scene.add(shape);
        case 5 -> call("Scene.watch", scene, shape);
        case 6 -> scene.adopt(shape);
        case 7 -> scene.pop().ifPresent(it -> shapes.put(random, it));
        case 8 -> scene.disown().ifPresent(it -> shapes.put(random, it));
        case 9 -> shapes.put(random, scene.first());
        case 10 -> shapes.put(random, scene.largest());
        case 11 -> assertTrue(scene.total() >= 0);
        case 12 -> assertTrue(FixtureModule.areaOf(shape) >= 2);
        case 13 -> assertTrue((Double) call("area_of", shape) >= 2);
        case 14 -> scene.scale(1);
        case 15 -> scene.clear().close();
        case 16 -> styles.put(random, random.nextBoolean() ? scene.addLayer() : shape.style());
        case 17 -> styles.get(random).setLevel(7);
        case 18 -> assertEquals(0, styles.get(random).level() % 7);
        case 19 -> tables.put(random, new Table(3));
        case 20 -> tables.get(random).append(3);
        case 21 -> cursors.put(random, tables.get(random).cursor());
        case 22 -> assertEquals(0, cursors.get(random).sum() % 3);
        case 23 -> scene.setTable(tables.get(random));
        case 24 -> scene.layers().forEach(it -> assertEquals(0, it.level() % 7));
        default -> shapes.put(random, shape.retain());
      }
    }
  }
}
