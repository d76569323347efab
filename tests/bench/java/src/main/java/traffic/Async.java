package traffic;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import longcalls.LongcallsModule;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Adds two numbers on a worker, and waits for the sum. */
@State(Scope.Thread)
public class Async {
  ExecutorService pool =
      Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors() + 4);
  long x = 20;

  @Setup
  public void check() {
    if (ferrule() != 42 || executor() != 42) {
      throw new AssertionError();
    }
  }

  @TearDown
  public void end() {
    pool.shutdown();
  }

  @Benchmark
  public long ferrule() {
    return LongcallsModule.addAsync(x, 22).join();
  }

  @Benchmark
  public long executor() {
    return CompletableFuture.supplyAsync(() -> x + 22, pool).join();
  }
}
