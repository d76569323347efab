package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertTrue;

import fixture.Gate;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.function.Executable;

/** Interrupts calls, each on a thread of its own. */
final class Interrupts {
  private Interrupts() {}

  /** Interrupts a call once it has arrived at its gate, and expects it to stop. */
  static void atGate(Consumer<Gate> call) throws Exception {
    atGate(Thread::new, call);
  }

  static void atGate(ThreadFactory threads, Consumer<Gate> call) throws Exception {
    try (Gate gate = new Gate()) {
      after(threads, () -> gate.waitFor(1), () -> call.accept(gate));
    }
  }

  /** Interrupts a call after an event, and expects it to stop with the status still set. */
  static void after(ThreadFactory threads, Runnable event, Executable call) throws Exception {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              error(CancellationException.class, call, "stopped");
              return Thread.currentThread().isInterrupted();
            });
    Thread thread = threads.newThread(task);
    thread.setDaemon(true);
    thread.start();
    event.run();
    thread.interrupt();
    assertTrue(task.get(60, TimeUnit.SECONDS));
  }
}
