package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.pick;
import static dev.ferrule.tests.NoLeaks.NOTHING;
import static dev.ferrule.tests.arrays.Refusals.assertClosed;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.DType;
import dev.ferrule.Ferrule;
import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.TInt32;
import dev.ferrule.TString;
import dev.ferrule.UnsafeArrays;
import dev.ferrule.ndarray.Int32Array;
import dev.ferrule.ndarray.IntDataBuffer;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.tests.NoLeaks;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Closing, views, buffers and collection. */
@ExtendWith(NoLeaks.class)
class TensorLifetimeTest {
  /** More than make a tensor take buffers of its own. */
  private static final int MANY = 5000;

  /** Large enough that freeing it unmaps it, so that a late read would crash. */
  private static final int UNMAPPED = 10 << 20;

  private static final List<Consumer<TInt32>> USES =
      List.of(
          array -> array.getInt(0),
          array -> array.setInt(1, 0),
          array -> array.slice(flip()),
          array -> array.set(Int32Array.ofShape(array.shape())),
          array -> Int32Array.ofShape(array.shape()).set(array),
          array -> array.cast(DType.INT8),
          TInt32::toArray,
          TInt32::copy,
          TInt32::retain,
          TInt32::data,
          TInt32::asArray,
          TInt32::asByteBuffer,
          UnsafeArrays::toDLPack);

  private static TInt32 read(int times, TInt32 array) {
    for (int i = 0; i < times; i++) {
      array.getInt(new long[array.rank()]);
    }
    return array;
  }

  private static void assertEnded(TInt32 array) {
    assertTrue(array.isClosed());
    USES.forEach(use -> assertClosed(() -> use.accept(array)));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, MANY})
  void closeEndsTheViews(int reads) {
    TInt32 array = read(reads, TInt32.vectorOf(1, 2, 3));
    TInt32 view = array.slice(flip()).slice(flip());
    array.close();
    array.close();
    assertEnded(array);
    assertEnded(view);
    assertEquals("int32[3] closed", view.toString());
    assertNotEquals(Int32Array.vectorOf(1, 2, 3), view);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, MANY})
  void closingAViewSparesItsOwnerAndSiblings(int reads) {
    try (TInt32 array = read(reads, TInt32.ofShape(2, 3))) {
      TInt32 row = array.get(0);
      TInt32 sibling = array.get(1);
      TInt32 descendant = row.slice(flip()).slice(flip());
      row.close();
      assertEnded(row);
      assertEnded(descendant);
      sibling.setInt(5, 2);
      assertEquals(5, array.getInt(1, 2));
    }
  }

  @Test
  void retainMakesAnIndependentOwner() {
    TInt32 retained;
    Scope scope = Scope.open();
    try (scope) {
      retained = TInt32.vectorOf(1, 2, 3).slice(pick(2, 0)).retain();
    }
    try (TInt32 second = retained.retain()) {
      retained.setInt(9, 1);
      retained.close();
      assertArrayEquals(new int[] {3, 9}, second.toArray());
    }
    assertEquals(NOTHING, Ferrule.live());
  }

  @Test
  void closeFreesAtOnceAfterLightUse() {
    TInt32 array = read(100, TInt32.ofShape(MANY));
    TInt32 view = array.slice(flip());
    view.write(array.toArray());
    assertTrue(Ferrule.live().bytes() >= MANY * Integer.BYTES);
    array.close();
    assertEquals(NOTHING, Ferrule.live());
    Reference.reachabilityFence(view);
  }

  @Test
  void aClosedTensorDoesNotHoldItsBuffers() {
    TInt32 array;
    Scope scope = Scope.open();
    try (scope) {
      array = read(MANY, TInt32.ofShape(3));
    }
    NoLeaks.check();
    assertEnded(array);
  }

  @Test
  void aViewKeepsItsOwnerFromCollection() {
    TInt32 owner = TInt32.ofShape(UNMAPPED / 2, 2);
    owner.setInt(7, 5, 1);
    TInt32 view = owner.get(5);
    WeakReference<TInt32> wrapper = new WeakReference<>(owner);
    owner = null;
    assertTrue(NoLeaks.collectUntil(() -> wrapper.get() == null));
    assertEquals(7, view.getInt(1));
  }

  @Test
  void bufferOutlivesClose() {
    IntBuffer nio;
    IntDataBuffer data;
    try (TInt32 one = TInt32.ofShape(UNMAPPED);
        TInt32 other = TInt32.ofShape(UNMAPPED)) {
      one.setInt(7, UNMAPPED - 1);
      other.setInt(8, UNMAPPED - 1);
      nio = one.asByteBuffer().slice().order(one.asByteBuffer().order()).asIntBuffer();
      data = other.data().slice(UNMAPPED - 1, 1);
    }
    System.gc();
    assertEquals(2, Ferrule.live().objects());
    assertEquals(7, nio.get(UNMAPPED - 1));
    assertEquals(8, data.getInt(0));
    nio = null;
    data = null;
  }

  @Test
  void aTensorKeepsTheBufferThatItWraps() {
    ByteBuffer bytes = Storage.direct(1).putFloat(0, 3);
    WeakReference<ByteBuffer> buffer = new WeakReference<>(bytes);
    TFloat32 tensor = TFloat32.wrap(bytes, Shape.of());
    bytes = null;
    System.gc();
    assertFalse(buffer.refersTo(null));
    for (int i = 0; i < MANY; i++) {
      assertEquals(3, tensor.getFloat());
    }
    assertEquals(0, Ferrule.live().bytes());
    tensor.close();
    assertEquals(NOTHING, Ferrule.live());
    assertTrue(NoLeaks.collectUntil(() -> buffer.refersTo(null)));
  }

  @Test
  void closeWhileEightThreadsRead() throws Exception {
    int[] sevens = new int[UNMAPPED];
    Arrays.fill(sevens, 7);
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      for (int round = 0; round < 5; round++) {
        TInt32 array = TInt32.vectorOf(sevens);
        TString words = TString.vectorOf("seven");
        List<Runnable> readers =
            List.of(
                () -> assertEquals(7, array.getInt(UNMAPPED - 1)),
                () -> assertEquals(7, array.reshape(-1, 4096).slice(flip()).get(0).toArray()[0]),
                () -> array.slice(pick(0, 9)).set(array.slice(pick(5, 1))),
                () -> assertEquals("seven", words.getObject(0)));
        CountDownLatch started = new CountDownLatch(8);
        List<Future<?>> results = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
          Runnable reader = readers.get(i % readers.size());
          results.add(threads.submit(() -> assertClosed(() -> repeat(reader, started))));
        }
        started.await();
        array.close();
        words.close();
        System.gc();
        for (Future<?> result : results) {
          result.get(1, TimeUnit.MINUTES);
        }
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static void repeat(Runnable action, CountDownLatch started) {
    started.countDown();
    while (true) {
      action.run();
    }
  }
}
