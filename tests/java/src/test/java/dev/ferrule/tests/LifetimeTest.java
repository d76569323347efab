package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.FerruleModule;
import dev.ferrule.PackedFunc;
import dev.ferrule.TFloat32;
import fixture.FixtureModule;
import fixture.Probe;
import fixture.Ticker;
import fixture.Tracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(NoLeaks.class)
class LifetimeTest {
  @Test
  void closeTwice() throws Exception {
    FerruleModule module = Fixtures.module().retain();
    PackedFunc function = module.function("add");
    Tracker tracker = new Tracker();
    TFloat32 array = FixtureModule.ramp(3);
    for (AutoCloseable each : List.of(module, function, tracker, array)) {
      each.close();
      each.close();
      error(IllegalStateException.class, () -> FixtureModule.echoAny(each), "closed");
      error(IllegalStateException.class, () -> FixtureModule.echoAny(List.of(each)), "closed");
    }
    error(IllegalStateException.class, module::name, "module is closed");
    error(IllegalStateException.class, () -> function.call(1, 2), "function is closed");
    error(IllegalStateException.class, tracker::mean, "closed");
    error(IllegalStateException.class, tracker::retain, "closed");
    assertEquals(NoLeaks.NOTHING, Ferrule.live());
  }

  @Test
  void closeWhileCalling() throws Exception {
    for (int round = 0; round < 50; round++) {
      TFloat32 array = FixtureModule.ramp(1000);
      Expect.onThreads(
          8,
          thread -> {
            try {
              for (int i = 0; thread != 0 || i < 100; i++) {
                assertEquals(499_500, FixtureModule.sum(array));
              }
              array.close();
            } catch (IllegalStateException closed) {
              assertTrue(array.isClosed());
            }
          });
      assertEquals(NoLeaks.NOTHING, Ferrule.live());
    }
  }

  @Test
  void closeLeavesTheReleaseToTheRunningCall() {
    Probe probe = new Probe();
    probe.writeWith(
        () -> {
          CompletableFuture.runAsync(probe::close).join();
          assertEquals(1, FixtureModule.probesAlive());
          // Other objects do not wait for this call.
          FixtureModule.ownedZeros(1).close();
          assertEquals(0, FixtureModule.ownersAlive());
        });
    assertEquals(0, FixtureModule.probesAlive());
  }

  @Test
  void closeOfAnyArgumentWhileCalling() throws Exception {
    for (int round = 0; round < 20; round++) {
      TFloat32[] digits = new TFloat32[4];
      Arrays.setAll(digits, i -> TFloat32.vectorOf(i + 1));
      int closed = round % 4;
      Expect.onThreads(
          3,
          thread -> {
            try {
              for (int i = 0; thread != 0 || i < 1000; i++) {
                assertEquals(
                    1234, FixtureModule.digits(digits[0], digits[1], digits[2], digits[3]));
              }
              digits[closed].close();
            } catch (IllegalStateException e) {
              assertTrue(digits[closed].isClosed());
            }
          });
    }
  }

  @Test
  void threadsThatClaimOneIdShareNothing() throws Exception {
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      String text = "thread " + i;
      FutureTask<Void> task =
          new FutureTask<>(
              () -> {
                for (int call = 0; call < 50_000; call++) {
                  assertEquals(text, FixtureModule.echoString(text));
                }
                return null;
              });
      tasks.add(task);
      new Thread(task) {
        @Override
        public long getId() {
          return 7;
        }
      }.start();
    }
    for (FutureTask<Void> task : tasks) {
      task.get();
    }
  }

  @Test
  void moduleDropped() {
    FerruleModule module = FerruleModule.load(Fixtures.path("fixture"));
    try (TFloat32 ramp = (TFloat32) module.call("ramp", 3);
        PackedFunc adder = (PackedFunc) module.call("make_adder", 2)) {
      module.close();
      System.gc();
      assertEquals(2, ramp.getFloat(2));
      assertEquals(3L, adder.call(1));
    }
  }

  @Test
  void noLeaks() {
    try (TFloat32 array = FixtureModule.ramp(256)) {
      assertEquals(1024, Ferrule.live().bytes());
      for (int i = 0; i < 100_000; i++) {
        error(IllegalArgumentException.class, () -> call("add", List.of("a"), array));
      }
    }
    assertEquals(NoLeaks.NOTHING, Ferrule.live());
  }

  @Test
  void unclosedObjectsAreCollected() {
    new Probe().read(0);
    FixtureModule.ownedZeros(1);
    assertTrue(
        NoLeaks.collectUntil(() -> FixtureModule.probesAlive() + FixtureModule.ownersAlive() == 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"short", "named"})
  void exitWaitsForRunningCalls(String call) throws Exception {
    assertEquals("", Child.java(Busy.class, "-Dcall=" + call).output());
  }

  /** Ends while a thread goes on making calls, each longer than the 300 ms that the JVM waits. */
  static final class Busy {
    public static void main(String[] args) throws InterruptedException {
      IntConsumer use =
          System.getProperty("call").equals("short")
              ? FixtureModule::useStatic
              : time -> Fixtures.module().function("use_static").callNamed(Map.of("time", time));
      startDaemon(
          () -> {
            while (true) {
              use.accept(800);
            }
          });
      for (int i = 0; i < 500 && FixtureModule.staticUsers() == 0; i++) {
        Thread.sleep(10);
      }
    }
  }

  private static void startDaemon(Runnable work) {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    thread.start();
  }

  @Test
  void callbackAfterShutdownIsAnError() throws Exception {
    assertEquals("at exit: error", Child.java(Exit.class).output());
    assertEquals(
        "at exit: error", Child.java(Exit.class, "-Dstatus=7").output(7, Duration.ofMinutes(1)));
  }

  /** Ends while threads call and call back, and while native code holds Java's objects. */
  static final class Exit {
    static Ticker ticker;

    public static void main(String[] args) throws InterruptedException {
      CountDownLatch busy = new CountDownLatch(100);
      TFloat32 array = FixtureModule.ramp(100);
      FixtureModule.keep(array);
      FixtureModule.store(x -> x);
      FixtureModule.callAtExit(() -> {});
      FixtureModule.callForever(busy::countDown);
      ticker = new Ticker(() -> {});
      for (int i = 0; i < 8; i++) {
        startDaemon(
            () -> {
              while (true) {
                FixtureModule.apply(x -> (long) FixtureModule.sum(array), 0);
              }
            });
      }
      busy.await();
      if (Integer.getInteger("status") != null) {
        System.exit(Integer.getInteger("status"));
      }
    }
  }
}
