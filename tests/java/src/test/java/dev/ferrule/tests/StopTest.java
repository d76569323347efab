package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.OnnxModel;
import dev.ferrule.OnnxRunner;
import dev.ferrule.PackedFunc;
import dev.ferrule.TInt64;
import fixture.FixtureModule;
import fixture.Gate;
import fixture.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

@ExtendWith(NoLeaks.class)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StopTest {
  @Test
  void stoppedCall() throws Exception {
    Interrupts.atGate(FixtureModule::spin);
    Interrupts.atGate(FixtureModule::spinOnThread);
    Interrupts.atGate(gate -> call("spin", gate));
    try (PackedFunc spin = Fixtures.module().function("spin")) {
      Interrupts.atGate(gate -> spin.callNamed(Map.of("gate", gate)));
    }

    Thread.currentThread().interrupt();
    error(CancellationException.class, () -> FixtureModule.sumTo(4), "sum_to");
    assertEquals(3, FixtureModule.add(1, 2));
    assertTrue(Thread.interrupted());
    assertEquals(6, FixtureModule.sumTo(4));
  }

  @Test
  void stopListener() throws Exception {
    Interrupts.atGate(FixtureModule::waitForStop);
    Interrupts.atGate(gate -> call("wait_for_stop", gate));
  }

  @Test
  void stoppedWait() throws Exception {
    try (Worker worker = new Worker();
        Gate gate = new Gate()) {
      CompletableFuture<Void> holding = worker.holdAsync(gate);
      gate.waitFor(1);
      Interrupts.after(Thread::new, () -> {}, () -> worker.add(1));
      Interrupts.after(Thread::new, () -> {}, () -> call("Worker.count", worker));
      gate.open();
      holding.get();
      assertEquals(0, worker.count());
    }
  }

  /** Java has one hook on a thread's interrupts, which a callback's channel takes and clears. */
  @Test
  void interruptIsHeardAfterACallbacksInput() throws Exception {
    Interrupts.atGate(
        gate ->
            FixtureModule.spinAfter(
                () -> {
                  try (FileChannel file = FileChannel.open(Fixtures.path("fixture"))) {
                    file.size();
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                },
                gate));
    Interrupts.atGate(gate -> FixtureModule.spinAfter(() -> FixtureModule.spin(gate), gate));
  }

  @Test
  void listenerMayWaitForACallback() throws Exception {
    CountDownLatch inside = new CountDownLatch(2);
    Runnable untilInterrupted =
        () -> {
          inside.countDown();
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
        };
    Interrupts.after(
        Thread::new,
        () -> Expect.meet(inside),
        () -> FixtureModule.spinAfter(untilInterrupted, new Gate()));
  }

  @Test
  void stoppedModel() throws Exception {
    TInt64 forever = TInt64.vectorOf(1L << 62);
    try (endless.Model typed = new endless.Model();
        OnnxRunner runner = typed.untyped().runner()) {
      OnnxModel model = typed.untyped();
      runner.setInput(0, forever);
      List<Executable> runs =
          List.of(() -> typed.run(forever), () -> model.run(Map.of("turns", forever)), runner::run);
      for (Executable run : runs) {
        Interrupts.after(Thread::new, () -> LockSupport.parkNanos(20_000_000), run);
      }

      // With one worker, each run begins only if the one before has stopped.
      ExecutorService one = Executors.newSingleThreadExecutor();
      List<Supplier<CompletableFuture<?>>> starts =
          List.of(() -> typed.runAsync(forever), () -> model.runAsync(Map.of("turns", forever)));
      for (Supplier<CompletableFuture<?>> start : starts) {
        Future<?> run = Ferrule.withExecutor(one, start).orTimeout(20, TimeUnit.MILLISECONDS);
        assertInstanceOf(
            TimeoutException.class, assertThrows(ExecutionException.class, run::get).getCause());
      }
      TInt64 seven = TInt64.vectorOf(7);
      assertEquals(seven, Ferrule.withExecutor(one, () -> typed.runAsync(seven)).get().total());
      assertEquals(Map.of("total", seven), model.runAsync(Map.of("turns", seven)).get());
      one.shutdown();
    }
  }

  @Test
  @Tag("full")
  void virtualThreadsOfJdk25Stop() throws Exception {
    String access = "--enable-native-access=ALL-UNNAMED";
    assertEquals("", Child.java(Child.jdk25(), Virtual.class, access).output());
  }

  static final class Virtual {
    public static void main(String[] args) throws Exception {
      // The suite is compiled for Java 17.
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      ThreadFactory threads =
          (ThreadFactory)
              Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
      for (int i = 0; i < 100; i++) {
        Interrupts.atGate(threads, FixtureModule::spin);
        Interrupts.atGate(threads, FixtureModule::waitForStop);
        Interrupts.atGate(
            threads, gate -> FixtureModule.stall(gate, 1).forEach(item -> Thread.yield()));
      }
      try (Worker worker = new Worker();
          Gate gate = new Gate()) {
        CompletableFuture<Void> working = worker.workAsync(gate);
        gate.waitFor(1);
        Interrupts.after(threads, () -> {}, worker::count);
        working.cancel(true);
      }
      NoLeaks.check();
    }
  }
}
