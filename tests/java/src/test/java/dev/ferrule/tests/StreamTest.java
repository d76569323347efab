package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleStream;
import dev.ferrule.TFloat32;
import fixture.FixtureModule;
import fixture.Peak;
import fixture.Worker;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StreamTest {
  private static List<?> all(Object stream) {
    return ((FerruleStream<?>) stream).stream().toList();
  }

  @Test
  void streamItems() {
    long made = FixtureModule.itemsMade();
    Iterator<Long> numbers = FixtureModule.countUp(2).iterator();
    assertEquals(made, FixtureModule.itemsMade());
    assertEquals(0, numbers.next());
    assertEquals(made + 1, FixtureModule.itemsMade());
    assertEquals(1, numbers.next());
    error(NoSuchElementException.class, numbers::next);
    assertFalse(numbers.hasNext());
    assertEquals(0, FixtureModule.sourcesAlive());

    assertEquals(List.of("a", "bc"), all(call("words", "a bc")));
    List<Optional<Peak>> peaks = List.of(Optional.empty(), Optional.of(new Peak(1, 2)));
    assertEquals(peaks, all(FixtureModule.streamPeaks(peaks)));
    assertEquals(3, FixtureModule.lendStream(3, items -> items.stream().mapToLong(x -> x).sum()));
  }

  @Test
  void streamLeftEarly() {
    Iterator<Long> left;
    try (FerruleStream<Long> endless = FixtureModule.countUp(-1)) {
      assertEquals(List.of(0L, 1L), endless.stream().limit(2).toList());
      left = endless.iterator();
      assertEquals(2, left.next());
      assertEquals(1, FixtureModule.sourcesAlive());
    }
    assertEquals(0, FixtureModule.sourcesAlive());
    error(IllegalStateException.class, left::hasNext, "stream is closed");

    ((FerruleStream<?>) call("count_up", -1)).stream().close();
    assertEquals(0, FixtureModule.sourcesAlive());
    FixtureModule.countUp(-1).iterator().next();
    assertTrue(NoLeaks.collectUntil(() -> FixtureModule.sourcesAlive() == 0));
  }

  @Test
  void streamError() {
    for (Iterable<?> stream :
        List.of(FixtureModule.countUp(5, 2), (Iterable<?>) call("count_up", 5, 2))) {
      List<Object> seen = new ArrayList<>();
      error(IllegalArgumentException.class, () -> stream.forEach(seen::add), "no item 2");
      assertEquals(List.of(0L, 1L), seen);
      assertFalse(stream.iterator().hasNext());
    }
    assertEquals(0, FixtureModule.sourcesAlive());
  }

  @Test
  void streamKeepsSource() {
    FerruleStream<TFloat32> rows;
    FerruleStream<Long> entries;
    try (TFloat32 matrix = TFloat32.copyOf(new float[] {1, 2, 3, 4}, 2, 2);
        Worker worker = new Worker()) {
      rows = FixtureModule.streamRows(matrix.transpose());
      worker.add(5);
      FerruleStream<Long> outdated = worker.entries();
      worker.add(6);
      error(FerruleException.class, () -> all(outdated), "changed");
      entries = worker.entries();
    }
    assertEquals(List.of(TFloat32.vectorOf(1, 3), TFloat32.vectorOf(2, 4)), all(rows));
    assertEquals(List.of(5L, 6L), all(entries));

    FerruleStream<String> words = FixtureModule.words("one two");
    FixtureModule.echoString("other text");
    assertEquals(List.of("one", "two"), all(words));
  }

  @Test
  void streamStopped() throws Exception {
    Interrupts.atGate(gate -> all(FixtureModule.stall(gate, 2)));
    Interrupts.atGate(gate -> all(call("stall", gate, 2)));
    assertEquals(0, FixtureModule.sourcesAlive());
  }

  @Test
  void streamParameter() {
    assertEquals(6, FixtureModule.sumStream(List.of(1L, 2L, 3L)));
    assertEquals(3, FixtureModule.sumStream(LongStream.iterate(0, x -> x + 1)::iterator, 3));
    assertEquals(List.of(0L, 1L, 4L), all(FixtureModule.squares(FixtureModule.countUp(3))));
    assertEquals(3L, call("sum_stream", List.of(1, 2).iterator()));

    AtomicBoolean closed = new AtomicBoolean();
    assertEquals(
        2L, call("sum_stream", Stream.generate(() -> 1).onClose(() -> closed.set(true)), 2));
    assertTrue(closed.get());
    FerruleStream<Long> source = FixtureModule.countUp(-1);
    FixtureModule.squares(source).close();
    assertEquals(0, FixtureModule.sourcesAlive());
    error(IllegalStateException.class, () -> all(source), "closed");

    Iterable<Long> failing = LongStream.of(1, 0).map(x -> 1 / x)::iterator;
    error(ArithmeticException.class, () -> FixtureModule.sumStream(failing));
    error(IllegalArgumentException.class, () -> call("sum_stream", Stream.of(1, "a")), "item 1");
  }

  @Test
  void longStream() throws Exception {
    assertEquals(
        "flat", Child.java(Million.class, "-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch").output());
  }

  static final class Million {
    public static void main(String[] args) throws Exception {
      long sum = 0;
      long early = 0;
      for (long item : FixtureModule.countUp(1_000_000)) {
        sum += item;
        early = item == 100_000 ? Child.memory("VmRSS") : early;
      }
      assertEquals(499_999_500_000L, sum);
      long growth = Child.memory("VmHWM") - early;
      System.out.println(growth < 8 << 20 ? "flat" : growth + " bytes more");
    }
  }
}
