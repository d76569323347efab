package dev.ferrule.tests;

import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.function.Executable;

/** Assertions that the suite shares. */
final class Expect {
  /** What each of several threads does. */
  interface Work {
    void run(int thread) throws Exception;
  }

  private Expect() {}

  /** Expects an exception of exactly one class, whose message has each of the words. */
  static <T extends Throwable> T error(Class<T> type, Executable code, String... words) {
    T thrown = assertThrowsExactly(type, code);
    for (String word : words) {
      assertTrue(thrown.getMessage().contains(word), () -> thrown + " does not say " + word);
    }
    return thrown;
  }

  /** Counts a latch down, and expects the others to do so. */
  static void meet(CountDownLatch latch) {
    latch.countDown();
    try {
      assertTrue(latch.await(60, TimeUnit.SECONDS));
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Runs work on several threads at once, and expects each to finish. */
  static void onThreads(int count, Work work) throws Exception {
    CyclicBarrier start = new CyclicBarrier(count);
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int index = i;
      FutureTask<Void> task =
          new FutureTask<>(
              () -> {
                start.await();
                work.run(index);
                return null;
              });
      tasks.add(task);
      Thread thread = new Thread(task);
      thread.setDaemon(true);
      thread.start();
    }
    long limit = 120 + Long.getLong("ferrule.stressSeconds", 0);
    for (FutureTask<Void> task : tasks) {
      task.get(limit, TimeUnit.SECONDS);
    }
  }
}
