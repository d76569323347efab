package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.TString;
import dev.ferrule.ndarray.Indices;
import fixture.FixtureModule;
import fixture.Gate;
import fixture.Tracker;
import fixture.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs for as many seconds as the property ferrule.stressSeconds says. */
class StressTest {
  private static final int SECONDS = Integer.getInteger("ferrule.stressSeconds", 2);
  private static final String LENGTH = "-Dferrule.stressSeconds=" + SECONDS;
  private static final Duration LIMIT = Duration.ofSeconds(SECONDS + 120);

  // A heap of fixed size leaves any growth to native memory.
  private static final String[] OPTIONS = {LENGTH, "-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"};

  @Test
  void stress() throws Exception {
    assertClean(Child.java(Stress.class, OPTIONS));
  }

  @Test
  @Tag("full")
  void stressOnVirtualThreadsOfJdk25() throws Exception {
    String access = "--enable-native-access=ALL-UNNAMED";
    assertClean(Child.java(Child.jdk25(), Virtual.class, LENGTH, access, "-XX:+UseZGC"));
  }

  /** Any other line would be a warning from the JVM. */
  private static void assertClean(Child child) throws Exception {
    String output = child.output(0, LIMIT);
    System.out.println(output);
    assertTrue(output.matches("done: .*"), output);
  }

  static final class Stress {
    /** The JVM's own memory, the 256 MB that may be abandoned, and the allocator's slack. */
    private static final int MOST_MEGABYTES = 640;

    private static final int LENGTH = 64;
    private static final List<Integer> LIST = IntStream.range(0, 10_000).boxed().toList();
    private static final Map<String, Double> MAP =
        LIST.stream().limit(2000).collect(Collectors.toMap(String::valueOf, Double::valueOf));
    private static final String TEXT = "é".repeat(1 << 18);
    private static final AtomicReferenceArray<TFloat32> ARRAYS = new AtomicReferenceArray<>(8);
    private static final AtomicReference<Tracker> TRACKER = new AtomicReference<>(new Tracker());
    private static final AtomicReference<Worker> WORKER = new AtomicReference<>(new Worker());
    private static final AtomicLong STEPS = new AtomicLong();

    public static void main(String[] args) throws Exception {
      for (int phase = 0; phase < 2 * SECONDS; phase++) {
        phase(phase);
      }
      finish();
      long peak = Child.memory("VmHWM") >> 20;
      assertTrue(peak < MOST_MEGABYTES, peak + " MB were resident");
      System.out.printf("done: %d steps in %d MB%n", STEPS.get(), peak);
    }

    /** Each has new threads. */
    private static void phase(int seed) throws Exception {
      long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(500);
      Expect.onThreads(
          8,
          thread -> {
            Random random = new Random(8L * seed + thread);
            do {
              step(random);
            } while (System.nanoTime() < end);
          });
    }

    static void finish() {
      for (int i = 0; i < ARRAYS.length(); i++) {
        ARRAYS.set(i, null);
      }
      TRACKER.set(null);
      WORKER.set(null);
      NoLeaks.check();
    }

    /** Every shared array is all ones, so a read of freed memory shows. */
    static void step(Random random) {
      STEPS.incrementAndGet();
      int slot = random.nextInt(ARRAYS.length());
      TFloat32 array = ARRAYS.get(slot);
      try {
        switch (array == null ? 0 : random.nextInt(11)) {
          case 0, 1 -> {
            TFloat32 ones = TFloat32.ofShape(LENGTH);
            FixtureModule.fill(ones, 1);
            ARRAYS.set(slot, ones);
          }
          case 2 -> array.close();
          case 3 -> assertEquals(LENGTH, FixtureModule.sum(array));
          case 4 -> assertEquals(LENGTH / 2, FixtureModule.sum(array.slice(Indices.odd())));
          case 5 -> assertEquals(LENGTH, FixtureModule.visitArray(given -> array));
          case 6 -> assertEquals(1, FixtureModule.echoArrays(List.of(array)).get(0).getFloat(3));
          case 7 -> ARRAYS.set(random.nextInt(ARRAYS.length()), array.retain());
          case 8 -> TRACKER.get().push(array);
          case 9 -> TRACKER.getAndSet(new Tracker()).close();
          default -> rarely(random, array);
        }
      } catch (IllegalStateException e) {
        assertTrue(e.getMessage().contains("closed"), e::toString);
      }
    }

    /** Begins a long call, and ends it in one way or another after a random time. */
    private static void cancel(Random random) {
      Gate gate = new Gate();
      Worker worker = WORKER.get();
      int kind = random.nextInt(5);
      Future<?> future =
          switch (kind) {
            case 0 -> worker.workAsync(gate);
            case 1 -> FixtureModule.spinOnThreadAsync(gate).orTimeout(1, TimeUnit.MILLISECONDS);
            case 2 -> FixtureModule.doubledAfterAsync(gate, new double[100]);
            case 3 -> onNewThread(() -> FixtureModule.waitForStop(gate));
            default ->
                onNewThread(() -> FixtureModule.stall(gate, 9).forEach(item -> worker.count()));
          };
      LockSupport.parkNanos(random.nextInt(300_000));
      gate.open();
      if (random.nextInt(10) == 0) {
        WORKER.getAndSet(new Worker()).close();
      }
      future.cancel(true);
      try {
        future.get();
        assertEquals(2, kind);
      } catch (ExecutionException e) {
        Throwable cause = e.getCause();
        assertTrue(
            cause instanceof TimeoutException || cause.getMessage().contains("closed"),
            e::toString);
      } catch (CancellationException expected) {
        // Once the call has let go of this too, nothing is left of it.
        gate.close();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }

    private static Future<?> onNewThread(Runnable code) {
      FutureTask<Void> task = new FutureTask<>(code, null);
      new Thread(task).start();
      return task;
    }

    private static void rarely(Random random, TFloat32 array) {
      int choice = random.nextInt(2000);
      if (choice == 0) {
        System.gc();
      } else if (choice < 40) {
        assertEquals(
            4 * LENGTH, FixtureModule.callOnThreads(x -> (long) FixtureModule.sum(array), 2, 2));
      } else if (choice < 50) {
        assertEquals(LIST, FixtureModule.echoList(LIST));
      } else if (choice < 60) {
        assertEquals(MAP, FixtureModule.echoMap(MAP));
      } else if (choice < 70) {
        assertEquals(TEXT, FixtureModule.echoString(TEXT));
      } else if (choice < 80) {
        FixtureModule.exclaim(TString.vectorOf(TEXT));
      } else if (choice < 140) {
        FixtureModule.fill(TFloat32.ofShape(1 << 18), 1);
        FixtureModule.echoTrackers(List.of(new Tracker(), new Tracker()));
      } else if (choice < 260) {
        cancel(random);
      } else if (choice < 280) {
        Executor newThread = task -> new Thread(task).start();
        assertEquals(
            LENGTH,
            CompletableFuture.supplyAsync(() -> FixtureModule.ramp(LENGTH).size(), newThread)
                .join());
      } else {
        error(ArithmeticException.class, () -> FixtureModule.apply(x -> 1 / x, 0));
      }
    }
  }

  static final class Virtual {
    public static void main(String[] args) throws Exception {
      // The suite is compiled for Java 17.
      ExecutorService executor =
          (ExecutorService)
              Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS);
      int threads = 0;
      do {
        List<Future<?>> tasks = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
          Random random = new Random(threads++);
          tasks.add(executor.submit(() -> task(random)));
        }
        for (Future<?> task : tasks) {
          task.get();
        }
      } while (System.nanoTime() < end);
      Stress.finish();
      GrowthTest.assertFewFrames();
      System.out.println("done: " + threads + " virtual threads");
    }

    /** Yields inside a scope, so that it may change carriers. */
    private static void task(Random random) {
      TFloat32 scoped;
      try (Scope scope = Scope.open()) {
        scoped = FixtureModule.ramp(3);
        Thread.yield();
        assertEquals(3, FixtureModule.sum(scope.keep(FixtureModule.ramp(3))));
      }
      assertTrue(scoped.isClosed());
      for (int i = 0; i < 4; i++) {
        Stress.step(random);
        Thread.yield();
      }
    }
  }
}
