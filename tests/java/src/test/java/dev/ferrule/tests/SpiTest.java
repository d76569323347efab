package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.ferrule.Callback;
import dev.ferrule.Ferrule;
import dev.ferrule.FerruleException;
import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.spi.Call;
import dev.ferrule.spi.Codec;
import dev.ferrule.spi.Entry;
import dev.ferrule.spi.Library;
import dev.ferrule.spi.ShortEntry;
import fixture.FixtureModule;
import fixture.Tracker;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class SpiTest {
  private static Library library(int version, String name) {
    return Library.load(version, SpiTest.class, name);
  }

  private static Entry entry(String name) {
    return library(Library.VERSION, "fixture").function(name);
  }

  @Test
  void staleWrapper() {
    Library library = library(Library.VERSION, "fixture");
    Entry unchanged = library.function("nothing");
    Entry changed = library.function("add", "add(a: int32) -> int32");
    for (Entry each : List.of(unchanged, changed, changed)) {
      error(FerruleException.class, each::begin, "wrapper again", "int32", "int64");
    }
    Entry gone = library(Library.VERSION, "fixture").function("gone", "gone() -> none");
    error(FerruleException.class, gone::begin, "wrapper again", "gone");
  }

  /** The fixture's Border as an earlier build had it: in another order, and with other values. */
  private enum OldBorder {
    WRAP,
    CLAMP,
    ZERO
  }

  @Test
  void renumberedEnum() {
    Codec<OldBorder> codec = Codec.enumeration(OldBorder.class, "wrap", "clamp", "zero");
    assertEquals("wrap", call("echo_border", OldBorder.WRAP));
    assertEquals(OldBorder.ZERO, codec.unpack(call("echo_border", OldBorder.ZERO)));
    error(IllegalArgumentException.class, () -> call("echo_border", OldBorder.CLAMP), "clamp");
    error(FerruleException.class, () -> codec.unpack(call("echo_border", "mirror")), "mirror");
  }

  @Test
  void wrapperThatCannotLoadSaysWhyOnEveryCall() {
    error(FerruleException.class, library(99, "fixture").function("add")::begin, "99", "version 2");
    error(FerruleException.class, library(1, "nil").function("add")::begin, "java.library.path");
  }

  @Test
  void misusedCallDoesNoHarm() throws Exception {
    Call call = entry("apply").begin();
    Callback meddle =
        in -> {
          call.close();
          error(IllegalStateException.class, () -> call.add(1));
          return 7;
        };
    Expect.onThreads(1, thread -> error(IllegalStateException.class, () -> call.add(1)));
    assertEquals(7, call.addObject(meddle).add(0).runForLong());
    error(IllegalStateException.class, call::run);
    call.close();
    call.close();
    error(IllegalStateException.class, () -> call.add(1));

    try (Call wrong = entry("ramp").begin()) {
      error(IllegalArgumentException.class, () -> wrong.add(3).runForLong());
    }
  }

  @Test
  void misusedShortCallDoesNoHarm() {
    error(IllegalArgumentException.class, () -> entry("sum").asShort("a").call(1, 0, 0, 0));
    error(IllegalArgumentException.class, () -> entry("ramp").asShort("i").call(1, 0, 0, 0));
    error(IllegalArgumentException.class, () -> entry("add").asShort("iiiii"));
    ShortEntry sum = entry("sum").asShort("a");
    for (Object wrong : new Object[] {null, "text", new Tracker()}) {
      error(IllegalArgumentException.class, () -> sum.call(wrong, 0, 0, 0));
    }
  }

  @Test
  void eachArgumentOfAShortCallLandsInItsPlace() {
    TFloat32 all = TFloat32.vectorOf(1, 2, 3, 4);
    TFloat32[] wholes = new TFloat32[4];
    TFloat32[] views = new TFloat32[4];
    for (int i = 0; i < 4; i++) {
      views[i] = all.slice(Indices.from(i));
      wholes[i] = views[i].copy();
    }
    for (TFloat32[] each : List.of(wholes, views)) {
      assertEquals(1234, FixtureModule.digits(each[0], each[1], each[2], each[3]));
      assertEquals(301, FixtureModule.blend(0.5, each[1], 100, each[2]));
    }
  }

  @Test
  void closedArgumentOfAShortCallIsRefusedInEveryPlace() {
    NoLeaks.check();
    for (int place = 0; place < 4; place++) {
      TFloat32[] each =
          Stream.generate(() -> TFloat32.ofShape(1)).limit(4).toArray(TFloat32[]::new);
      each[place].close();
      error(
          IllegalStateException.class,
          () -> FixtureModule.digits(each[0], each[1], each[2], each[3]),
          "closed");
      Stream.of(each).forEach(TFloat32::close);
    }
    assertEquals(0, Ferrule.live().bytes());
  }

  /** Without the optimising compiler, so that this does not rest on escape analysis. */
  @Test
  void callsMakeNoGarbage() throws Exception {
    assertEquals("0", Child.java(Garbage.class).output());
  }

  static final class Garbage {
    public static void main(String[] args) {
      var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
      TFloat32 whole = TFloat32.ofShape(4);
      TFloat32 view = TFloat32.ofShape(8).slice(Indices.even());
      Tracker tracker = new Tracker();
      long bytes = 0;
      for (int round = 0; round < 2; round++) {
        bytes = -threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 10_000; i++) {
          FixtureModule.add(i, 1000);
          FixtureModule.addInto(whole, view, whole);
          FixtureModule.sum(view);
          FixtureModule.sum(whole);
          FixtureModule.clamp(i);
          FixtureModule.blend(i, whole, i, whole);
          tracker.mean();
        }
        bytes += threads.getCurrentThreadAllocatedBytes();
      }
      System.out.println(bytes / 10_000);
    }
  }
}
