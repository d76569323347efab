package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.TString;
import dev.ferrule.TUInt8;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.ndarray.Shape;
import fixture.FixtureModule;
import fixture.Tracker;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Memory stays bounded, and the cost of a step does not grow with what came before it. */
@ExtendWith(NoLeaks.class)
class GrowthTest {
  private static final int FLOATS_IN_16_MB = 4 << 20;

  /** Each passes its bound if what it leaves behind waits for an ordinary collection. */
  enum Load {
    ARRAYS {
      @Override
      void run() {
        for (int i = 0; i < 64 * Integer.getInteger("gigabytes", 1); i++) {
          ones();
        }
      }
    },
    SMALL_ARRAYS_ON_FOUR_THREADS {
      @Override
      void run() throws Exception {
        Expect.onThreads(
            4,
            thread -> {
              for (int i = 0; i < 750_000; i++) {
                TFloat32.ofShape(4);
              }
            });
      }
    },
    STRING_ARRAYS {
      @Override
      void run() {
        TString words = TString.vectorOf("x".repeat(16 << 20));
        for (int i = 0; i < 64; i++) {
          FixtureModule.exclaim(words);
        }
      }
    },
    MODELS {
      @Override
      void run() {
        for (int i = 0; i < 64; i++) {
          OnnxModel.load(Path.of(System.getProperty("model")));
        }
      }
    },
    /** The array is closed, so that no wrapper of Java's stands for its memory. */
    INSTANCES_THAT_KEEP_ARRAYS {
      @Override
      void run() {
        OnnxModel model = OnnxModel.load(Path.of(System.getProperty("model")));
        for (int i = 0; i < 64; i++) {
          try (TFloat32 array = ones()) {
            model.runner().setInput(0, array);
          }
        }
      }
    },
    /** Each link, from native code to Java and back, hides the next from one collection. */
    CLOSURES_THAT_KEEP_ARRAYS {
      @Override
      void run() {
        for (int i = 0; i < 96; i++) {
          TFloat32 array = ones();
          LongUnaryOperator closure = x -> array.size();
          for (int link = 0; link < 2; link++) {
            closure = FixtureModule.compose(closure, x -> x);
          }
        }
      }
    },
    /** One collection frees the tensors, and the next their buffers. */
    WRAPPED_BUFFERS {
      @Override
      void run() {
        for (int i = 0; i < 64; i++) {
          TUInt8.wrap(ByteBuffer.allocateDirect(16 << 20), Shape.of(16 << 20));
        }
      }

      @Override
      int mostMegabytes() {
        return super.mostMegabytes() + 256;
      }
    },
    LONG_LISTS {
      @Override
      void run() {
        List<Double> samples = Collections.nCopies(10_000, 1.0);
        for (int i = 0; i < 3000; i++) {
          Tracker.of(samples).close();
        }
      }
    };

    abstract void run() throws Exception;

    /** The JVM's own memory, and the 256 MB that may be abandoned. */
    int mostMegabytes() {
      return 450;
    }

    private static TFloat32 ones() {
      TFloat32 array = TFloat32.ofShape(FLOATS_IN_16_MB);
      FixtureModule.fill(array, 1);
      return array;
    }

    public static void main(String[] args) throws Exception {
      valueOf(System.getProperty("load")).run();
      System.out.println(Child.memory("VmHWM") >> 20);
    }
  }

  @ParameterizedTest
  @EnumSource
  void abandonedObjects(Load load) throws Exception {
    assertBounded(load, "-Dmodel=" + ModelTest.model("heavy"));
  }

  @Test
  @Tag("full")
  void thirtyGigabytesOfUnclosedArrays() throws Exception {
    assertBounded(Load.ARRAYS, "-Dgigabytes=30");
  }

  /**
   * G1 would size and move its room for garbage by the machine's load, which hides what is kept.
   */
  private static void assertBounded(Load load, String option) throws Exception {
    Child child =
        Child.java(Load.class, "-Dload=" + load, option, "-XX:+UseSerialGC", "-Xmn128m", "-Xmx8g");
    long peak = Long.parseLong(child.output());
    assertTrue(peak < load.mostMegabytes(), peak + " MB were resident");
  }

  @Test
  void burstOfThreadsIsForgotten() throws Exception {
    assertEquals("", Child.java(Burst.class, "-Dthreads=3000").output());
  }

  @Test
  @Tag("full")
  void burstOfVirtualThreadsIsForgotten() throws Exception {
    String access = "--enable-native-access=ALL-UNNAMED";
    assertEquals(
        "",
        Child.java(Child.jdk25(), Burst.class, "-Dthreads=10000", "-Dvirtual", access).output());
  }

  static void assertFewFrames() {
    LongSupplier direct =
        () ->
            ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    assertTrue(
        NoLeaks.collectUntil(() -> direct.getAsLong() < 8 << 20),
        "threads that are not calling hold " + direct.getAsLong() + " bytes");
  }

  /** Many threads are in calls at once, and end. A close need not visit what is collected. */
  static final class Burst {
    public static void main(String[] args) throws Exception {
      int threads = Integer.getInteger("threads");
      Set<Thread> remembered =
          Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
      TFloat32 array = TFloat32.ofShape(1);
      CountDownLatch arrived = new CountDownLatch(threads);
      // The suite is compiled for Java 17.
      ExecutorService executor =
          System.getProperty("virtual") == null
              ? Executors.newCachedThreadPool()
              : (ExecutorService)
                  Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      List<Future<?>> calls = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        calls.add(
            executor.submit(
                () -> {
                  remembered.add(Thread.currentThread());
                  return FixtureModule.sum(array)
                      + FixtureModule.echoList(listThatWaits(arrived)).get(0);
                }));
      }
      for (Future<?> call : calls) {
        call.get();
      }
      calls.clear(); // A future may keep its thread.
      executor.shutdown();
      joinAll(remembered.toArray(new Thread[0]));
      repeat(1000, () -> TFloat32.ofShape(1).close());
      assertTrue(
          NoLeaks.collectUntil(() -> remembered.size() < threads / 2),
          () -> remembered.size() + " threads are remembered");
      assertFewFrames();
    }

    private static void joinAll(Thread[] threads) throws InterruptedException {
      for (Thread thread : threads) {
        thread.join();
      }
    }

    private static List<Integer> listThatWaits(CountDownLatch arrived) {
      return new AbstractList<>() {
        @Override
        public Integer get(int index) {
          Expect.meet(arrived);
          return 1;
        }

        @Override
        public int size() {
          return 1;
        }
      };
    }
  }

  // At these sizes, a cost that is quadratic takes minutes.

  @Test
  @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD)
  void scopeKeepsManyArrays() {
    List<TFloat32> arrays = new ArrayList<>();
    try (Scope scope = Scope.open()) {
      repeat(600_000, () -> arrays.add(TFloat32.ofShape(1)));
      arrays.forEach(scope::keep);
    }
    assertTrue(arrays.stream().noneMatch(TFloat32::isClosed));
    arrays.forEach(TFloat32::close);
  }

  @Test
  @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD)
  void longChainOfViewsWithClosedBranches() {
    try (TFloat32 array = TFloat32.ofShape(4)) {
      List<TFloat32> chain = new ArrayList<>();
      for (TFloat32 view = array; chain.size() < 400_000; chain.add(view)) {
        view.get(0).close();
        view = view.slice(Indices.flip());
      }
      chain.get(10).close();
      assertEquals(10, chain.stream().filter(view -> !view.isClosed()).count());
    }
  }

  @Test
  @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD)
  void closingTheItemsOfALongListDuringItsCall() {
    List<PackedFunc> functions = new ArrayList<>();
    try (PackedFunc add = Fixtures.module().function("add")) {
      repeat(1_000_000, () -> functions.add(add.retain()));
    }
    // The call reads this after the list.
    List<Object> closer =
        new AbstractList<>() {
          @Override
          public Object get(int index) {
            functions.forEach(PackedFunc::close);
            return 0;
          }

          @Override
          public int size() {
            return 1;
          }
        };
    error(IllegalArgumentException.class, () -> Fixtures.call("add", functions, closer), "list");
    assertTrue(functions.stream().allMatch(PackedFunc::isClosed));
  }

  private static void repeat(int times, Runnable step) {
    for (int i = 0; i < times; i++) {
      step.run();
    }
  }
}
