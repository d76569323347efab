package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Callback;
import dev.ferrule.Ferrule;
import dev.ferrule.FerruleException;
import dev.ferrule.PackedFunc;
import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.Indices;
import fixture.FixtureModule;
import fixture.Peak;
import fixture.Ticker;
import fixture.Tuple2;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class CallbackTest {
  @Test
  void callback() {
    assertEquals(42, FixtureModule.apply(x -> 2 * x, 21));
    assertEquals(7, FixtureModule.applyOptional(null, 7));
    assertEquals(42L, call("apply", (Callback) in -> 2 * (Long) in[0], 21));
    assertEquals(
        new Peak(-2, 4),
        FixtureModule.visitPeak(
            (peak, border, text) -> new Peak(peak.row() + border.value(), text.length())));
    error(IllegalArgumentException.class, () -> call("apply", (Callback) in -> "text", 1), "int64");
  }

  @Test
  void callbackKeepsItsArray() {
    AtomicReference<TFloat32> kept = new AtomicReference<>();
    try (Scope scope = Scope.open()) {
      double sum =
          FixtureModule.visitArray(
              array -> {
                kept.set(array);
                return array.slice(Indices.even());
              });
      assertEquals(4, sum);
      assertFalse(scope.keep(FixtureModule.ramp(1)).isClosed());
    }
    System.gc();
    assertArrayEquals(new float[] {1, 2, 3}, kept.get().toArray());
  }

  @Test
  void callbackError() {
    long destructors = FixtureModule.destructorsRun();
    RuntimeException thrown = new UnsupportedOperationException("né");
    LongUnaryOperator failing =
        x -> {
          throw thrown;
        };
    assertSame(thrown, error(thrown.getClass(), () -> FixtureModule.applyWitnessed(failing)));
    assertEquals(destructors + 1, FixtureModule.destructorsRun());
    assertSame(thrown, error(thrown.getClass(), () -> FixtureModule.callOnThreads(failing, 2, 2)));
    assertSame(
        thrown,
        error(
            thrown.getClass(), () -> FixtureModule.apply(x -> FixtureModule.apply(failing, x), 0)));
    assertTrue(FixtureModule.errorOf(failing).orElseThrow().contains("né"));
  }

  @Test
  void callbackErrorOfAnyClass() {
    Exception mute =
        new IOException() {
          private static final long serialVersionUID = 1L;

          @Override
          public String getMessage() {
            throw new IllegalStateException();
          }
        };
    for (Exception thrown : List.of(new IOException("checked"), mute)) {
      Callback failing =
          in -> {
            throw thrown;
          };
      assertSame(thrown, error(thrown.getClass(), () -> call("apply", failing, 0)));
    }
  }

  @Test
  void callbackOnThreads() throws InterruptedException {
    AtomicLong calls = new AtomicLong();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    LongUnaryOperator count =
        x -> {
          calls.incrementAndGet();
          threads.add(Thread.currentThread());
          return x;
        };
    assertEquals(4 * 499_500, FixtureModule.callOnThreads(count, 4, 1000));
    assertEquals(4000, calls.get());
    assertEquals(4, threads.size(), "each is attached once");
    assertTrue(threads.stream().noneMatch(Thread::isAlive), "and detached as it ends");
  }

  @Test
  void threadLocalCallback() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    FixtureModule.keepOnThreads(x -> threads.add(Thread.currentThread()) ? x : 0, 16);
    assertEquals(16, threads.size());
    assertTrue(threads.stream().noneMatch(Thread::isAlive));

    Set<WeakReference<?>> kept = ConcurrentHashMap.newKeySet();
    FixtureModule.keepResultsOnThreads(
        () -> {
          LongUnaryOperator callback = x -> x + kept.size();
          kept.add(new WeakReference<>(callback));
          return callback;
        },
        16);
    assertEquals(16, kept.size());
    assertTrue(NoLeaks.collectUntil(() -> kept.stream().allMatch(each -> each.get() == null)));
  }

  @Test
  void dependencyCallback() {
    assertEquals(42, FixtureModule.dependencyApply(x -> 2 * x, 21));
    RuntimeException thrown = new UnsupportedOperationException();
    LongUnaryOperator failing =
        x -> {
          throw thrown;
        };
    assertSame(thrown, error(thrown.getClass(), () -> FixtureModule.dependencyApply(failing, 0)));
    assertEquals(new Tuple2<>(0, 0), FixtureModule.uncaught());
  }

  @Test
  void storedCallback() {
    for (Runnable drop :
        List.<Runnable>of(FixtureModule::dropStored, FixtureModule::dropStoredOnThread)) {
      WeakReference<?> callback = store(5);
      System.gc();
      assertEquals(6, FixtureModule.callStored(1));
      drop.run();
      assertTrue(NoLeaks.collectUntil(() -> callback.get() == null));
    }
  }

  private static WeakReference<?> store(long amount) {
    LongUnaryOperator callback = x -> x + amount;
    FixtureModule.store(callback);
    return new WeakReference<>(callback);
  }

  @Test
  void returnedFunction() {
    assertEquals(8, FixtureModule.compose(x -> 2 * x, FixtureModule.makeAdder(3)).applyAsLong(1));
    try (PackedFunc adder = (PackedFunc) call("make_adder", 3)) {
      assertEquals(4L, adder.call(1));
      assertEquals(5L, call("apply", adder, 2));
      error(IllegalArgumentException.class, () -> adder.call("1"), "int64");
    }
  }

  @Test
  void nestedCallbacks() {
    assertEquals(50 * 51 / 2, triangle(50));
  }

  private static long triangle(long n) {
    return n == 0 ? 0 : n + FixtureModule.apply(CallbackTest::triangle, n - 1);
  }

  @Test
  void endlessRecursion() throws InterruptedException {
    assertInstanceOf(FerruleException.class, failure(16 << 20, () -> triangle(-1)));
    for (int stack = 256 << 10; stack < 320 << 10; stack += 4 << 10) {
      // The runtime and the JVM each watch the stack, and either may be first.
      Throwable thrown = failure(stack, () -> triangle(-1));
      assertTrue(thrown instanceof FerruleException || thrown instanceof StackOverflowError);
      assertInstanceOf(
          StackOverflowError.class, failure(stack, () -> overflow(TFloat32.ofShape(1))));
    }
    assertEquals(6, triangle(3));
  }

  @Test
  void stackOverflowInAShortCallKeepsNothing() throws InterruptedException {
    for (int stack = 256 << 10; stack < 320 << 10; stack += 4 << 10) {
      Runnable code =
          () -> {
            try (TFloat32 array = FixtureModule.ownedZeros(1)) {
              error(StackOverflowError.class, () -> overflow(array));
            }
            assertEquals(0, FixtureModule.ownersAlive());
          };
      assertNull(failure(stack, code));
    }
  }

  private static Throwable failure(int stackSize, Runnable code) throws InterruptedException {
    AtomicReference<Throwable> thrown = new AtomicReference<>();
    Thread thread = new Thread(null, code, "recursion", stackSize);
    thread.setUncaughtExceptionHandler((ended, exception) -> thrown.set(exception));
    thread.start();
    thread.join();
    return thrown.get();
  }

  /** Calls at every depth, so that the stack runs out in the midst of one. */
  private static float overflow(TFloat32 array) {
    return FixtureModule.sum(array) + overflow(array);
  }

  @Test
  void registeredFunction() {
    try (PackedFunc square = PackedFunc.of(in -> (Long) in[0] * (Long) in[0])) {
      Ferrule.registerFunction("java.square", square);
    }
    assertEquals(49, FixtureModule.callRegistered("java.square", 7));
    try (PackedFunc found = Ferrule.lookupFunction("java.square")) {
      assertEquals(9L, found.call(3));
    }
    Ferrule.registerFunction("java.square", null);
    error(FerruleException.class, () -> Ferrule.lookupFunction("java.square"), "java.square");
  }

  @Test
  void destructorJoinsAThreadThatCallsBack() throws InterruptedException {
    CountDownLatch ticks = new CountDownLatch(10);
    try (Ticker ticker = new Ticker(ticks::countDown)) {
      assertTrue(ticks.await(30, TimeUnit.SECONDS));
      assertEquals(0, ticker.failures());
    }
  }
}
