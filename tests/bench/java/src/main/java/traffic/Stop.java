package traffic;

import dev.ferrule.Ferrule;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import longcalls.Worker;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The time from a stop to the return of a call that has just begun to poll every millisecond. */
@State(Scope.Thread)
public class Stop {
  @Param({"interrupt", "cancel", "timeout", "interrupt of a wait for a guard"})
  String kind;

  Worker worker = new Worker();
  CompletableFuture<Void> future;
  Thread thread;
  volatile boolean stopped;

  @Setup(Level.Invocation)
  public void begin() throws InterruptedException {
    stopped = false;
    CountDownLatch polling = new CountDownLatch(1);
    if (kind.equals("interrupt")) {
      start(() -> worker.work(polling::countDown));
    } else {
      future = Ferrule.withExecutor(this::start, () -> worker.workAsync(polling::countDown));
    }
    polling.await();
    if (kind.endsWith("guard")) {
      start(worker::touch);
      Thread.sleep(1);
    }
  }

  private void start(Runnable call) {
    thread =
        new Thread(
            () -> {
              try {
                call.run();
              } catch (CancellationException e) {
                stopped = true;
              }
            });
    thread.start();
  }

  @Benchmark
  public void ferrule() throws InterruptedException {
    switch (kind) {
      case "cancel" -> future.cancel(true);
      case "timeout" -> future.orTimeout(0, TimeUnit.SECONDS);
      default -> thread.interrupt();
    }
    thread.join();
  }

  @TearDown(Level.Invocation)
  public void check() {
    if (kind.endsWith("guard")) {
      future.cancel(true);
    }
    if (kind.startsWith("interrupt") ? !stopped : future.handle((none, e) -> e == null).join()) {
      throw new AssertionError("the call was not stopped");
    }
  }
}
