package dev.ferrule.internal.call;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The threads of long calls. They are daemons, and end when they have been idle for a minute. */
public final class Workers {
  /** Runs modules' stop listeners, of which a slow one must not delay another. */
  static final Executor STOPPERS = Executors.newCachedThreadPool(daemons("ferrule-stop"));

  /** More than the processors, since a call may only be waiting. */
  private static final int MOST = Runtime.getRuntime().availableProcessors() + 4;

  private static final ThreadPoolExecutor SHARED =
      new ThreadPoolExecutor(
          MOST, MOST, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), daemons("ferrule-worker"));

  private static final ThreadLocal<Executor> CHOSEN = ThreadLocal.withInitial(() -> SHARED);

  static {
    SHARED.allowCoreThreadTimeOut(true);
  }

  private Workers() {}

  /** What runs the async calls that this thread begins. */
  public static Executor current() {
    return CHOSEN.get();
  }

  /** Runs code while an executor is the current one. */
  public static <T> T with(Executor executor, Supplier<T> code) {
    Executor outer = CHOSEN.get();
    CHOSEN.set(executor);
    try {
      return code.get();
    } finally {
      CHOSEN.set(outer);
    }
  }

  /** A shared thread takes nothing over from the one that happened to start it. */
  private static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(null, task, name, 0, false);
      thread.setDaemon(true);
      thread.setPriority(Thread.NORM_PRIORITY);
      thread.setContextClassLoader(Workers.class.getClassLoader());
      return thread;
    };
  }
}
