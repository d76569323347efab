package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.Scope;
import dev.ferrule.TFloat64;
import dev.ferrule.ndarray.Indices;
import fixture.FixtureModule;
import fixture.Gate;
import fixture.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class AsyncTest {
  private static Throwable failure(Future<?> future) {
    return assertThrows(ExecutionException.class, future::get).getCause();
  }

  /** Waits, with no help from the collector, until no more is alive than before. */
  private static void awaitLive(Ferrule.Live before) {
    while (Ferrule.live().objects() > before.objects()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  @Test
  void asyncCall() throws Exception {
    assertEquals(6, FixtureModule.sumToAsync(4).get());
    assertEquals(16, FixtureModule.sumToAsync(4, 10).get());
    assertEquals(3L, Fixtures.module().callAsync("add", 1, 2).get());
    assertInstanceOf(IllegalArgumentException.class, failure(FixtureModule.sumToAsync(-1)));
    assertTrue(failure(Fixtures.module().callAsync("add", "a", 2)).getMessage().contains("'a'"));

    RuntimeException thrown = new RuntimeException();
    assertSame(
        thrown,
        failure(
            FixtureModule.callBackAsync(
                () -> {
                  throw thrown;
                })));

    try (Worker worker = Worker.makeAsync().get();
        Gate gate = new Gate()) {
      CompletableFuture<Void> holding = worker.holdAsync(gate);
      gate.waitFor(1);
      CompletableFuture<Void> adding = worker.addAsync(1);
      assertFalse(adding.isDone());
      gate.open();
      CompletableFuture.allOf(holding, adding).get();
      assertEquals(1, worker.count());
    }
  }

  @Test
  void asyncCancelled() throws Exception {
    List<Consumer<CompletableFuture<Void>>> endings =
        List.of(
            future -> future.cancel(false),
            future -> future.orTimeout(1, TimeUnit.MILLISECONDS),
            future -> future.completeOnTimeout(null, 1, TimeUnit.MILLISECONDS));
    try (Worker worker = new Worker();
        Gate gate = new Gate()) {
      for (Consumer<CompletableFuture<Void>> ending : endings) {
        int arrivals = gate.arrivals();
        CompletableFuture<Void> working = worker.workAsync(gate);
        gate.waitFor(arrivals + 1);
        CompletableFuture<Void> waiting = worker.addAsync(1);
        assertTrue(waiting.cancel(true));
        // This stage needs the guard that the call holds.
        CompletableFuture<Long> next = working.handle((none, error) -> worker.count());
        ending.accept(working);
        assertEquals(0, next.get());
      }
    }
  }

  @Test
  void cancellingReachesNestedCallsAndListeners() throws Exception {
    Ferrule.Live before = Ferrule.live();
    try (Gate gate = new Gate()) {
      List<Future<?>> calls =
          List.of(
              FixtureModule.waitForStopAsync(gate),
              Fixtures.module().callAsync("spin", gate),
              FixtureModule.callBackAsync(() -> FixtureModule.spinOnThread(gate).size()));
      gate.waitFor(calls.size());
      calls.forEach(each -> each.cancel(true));
      calls.forEach(each -> assertThrows(CancellationException.class, each::get));
    }
    awaitLive(before);
  }

  @Test
  void asyncKeepsArguments() throws Exception {
    Ferrule.Live before = Ferrule.live();
    try (Gate gate = new Gate()) {
      CompletableFuture<TFloat64> kept;
      CompletableFuture<TFloat64> dropped;
      try (Scope scope = Scope.open()) {
        TFloat64 values = TFloat64.vectorOf(1, 2, 3);
        kept = FixtureModule.doubledAfterAsync(gate, values.slice(Indices.even()));
        dropped = FixtureModule.doubledAfterAsync(gate, scope.keep(values));
        values.close();
        error(
            IllegalStateException.class,
            () -> FixtureModule.doubledAfterAsync(gate, values),
            "closed");
      }
      double[] plain = {4};
      CompletableFuture<TFloat64> copied = FixtureModule.doubledAfterAsync(gate, plain);
      plain[0] = 0;
      gate.waitFor(3);
      dropped.cancel(true);
      gate.open();
      try (TFloat64 first = kept.get();
          TFloat64 second = copied.get()) {
        assertArrayEquals(new double[] {2, 6}, first.toArray());
        assertArrayEquals(new double[] {8}, second.toArray());
      }
    }
    awaitLive(before);
  }

  @Test
  void asyncExecutor() throws Exception {
    Ferrule.Live before = Ferrule.live();
    Queue<Runnable> queued = new ArrayDeque<>();
    Supplier<CompletableFuture<Long>> threadId =
        () -> FixtureModule.callBackAsync(() -> Thread.currentThread().getId());
    CompletableFuture<Long> run = Ferrule.withExecutor(queued::add, threadId);
    queued.remove().run();
    assertEquals(Thread.currentThread().getId(), run.getNow(-1L));
    assertNotEquals(Thread.currentThread().getId(), threadId.get().get());

    assertTrue(Ferrule.withExecutor(queued::add, threadId).cancel(true));
    awaitLive(before);
    queued.remove().run();

    ExecutorService pool = Executors.newSingleThreadExecutor();
    try (Gate gate = new Gate()) {
      Future<Void> spinning = Ferrule.withExecutor(pool, () -> FixtureModule.spinAsync(gate));
      gate.waitFor(1);
      pool.shutdownNow();
      assertThrows(CancellationException.class, spinning::get);
    }
    assertThrows(RejectedExecutionException.class, () -> Ferrule.withExecutor(pool, threadId));
    awaitLive(before);
  }

  @Test
  void workersAreBounded() throws Exception {
    int most = Runtime.getRuntime().availableProcessors() + 4;
    try (Gate gate = new Gate()) {
      List<CompletableFuture<Void>> calls =
          Stream.generate(() -> FixtureModule.spinAsync(gate)).limit(most + 50).toList();
      gate.waitFor(most);
      for (int i = calls.size() - 1; i >= 0; i--) {
        calls.get(i).cancel(true);
      }
      assertEquals(most, gate.arrivals());
    }
  }

  @Test
  void exitWithCallsInFlight() throws Exception {
    assertEquals("a hook got 6", Child.java(InFlight.class).output());
    assertEquals(
        "a hook got 6", Child.java(InFlight.class, "-Dstatus=7").output(7, Duration.ofMinutes(1)));
  }

  static final class InFlight {
    public static void main(String[] args) {
      Gate gate = new Gate();
      Worker worker = new Worker();
      worker.workAsync(gate);
      gate.waitFor(1);
      worker.addAsync(1);
      FixtureModule.waitForStopAsync(gate);
      FixtureModule.spinOnThreadAsync(gate);
      gate.waitFor(3);
      Runnable hook = () -> System.out.println("a hook got " + FixtureModule.sumToAsync(4).join());
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
      if (Integer.getInteger("status") != null) {
        System.exit(Integer.getInteger("status"));
      }
    }
  }
}
