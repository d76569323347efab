package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.all;
import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.pick;
import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static dev.ferrule.tests.arrays.Refusals.assertReadOnly;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.ferrule.DType;
import dev.ferrule.Device;
import dev.ferrule.NDArray;
import dev.ferrule.TFloat32;
import dev.ferrule.TInt32;
import dev.ferrule.TInt64;
import dev.ferrule.TString;
import dev.ferrule.TUInt8;
import dev.ferrule.UnsafeArrays;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.Shape;
import fixture.FixtureModule;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Exchange by address. A test edits an exported struct to make what other producers would. */
class DLPackTest extends ScopedTest {
  // The 64-bit words of a DLManagedTensorVersioned.
  private static final int VERSION = 0;
  private static final int FLAGS = 3;
  private static final int DATA = 4;
  private static final int DEVICE = 5;
  private static final int SHAPE = 7;
  private static final int STRIDES = 8;
  private static final int BYTE_OFFSET = 9;

  private final AtomicInteger releases = new AtomicInteger();

  private static TInt64 words(long address, int count) {
    return (TInt64)
        UnsafeArrays.wrap(address, DType.INT64, Shape.of(count), new long[] {1}, () -> {});
  }

  private static long edited(NDArray array, int word, long value) {
    long struct = UnsafeArrays.toDLPack(array);
    words(struct, BYTE_OFFSET + 1).setLong(value, word);
    return struct;
  }

  /** A tensor on a device, at an address that would crash a reader. */
  private static TFloat32 onDevice(Device device, long... extents) {
    try (TFloat32 shaped = TFloat32.ofShape(extents)) {
      long struct = edited(shaped, DEVICE, (long) device.id() << 32 | device.type());
      words(struct, DATA + 1).setLong(0x1000, DATA);
      return (TFloat32) UnsafeArrays.fromDLPack(struct);
    }
  }

  /** A 2 x 3 of 0 to 5, whose memory counts its releases. */
  private TInt32 counted() {
    long address = UnsafeArrays.address(TInt32.vectorOf(0, 1, 2, 3, 4, 5));
    long[] strides = {3, 1};
    return (TInt32)
        UnsafeArrays.wrap(address, DType.INT32, Shape.of(2, 3), strides, releases::incrementAndGet);
  }

  @Test
  void nullStrides() {
    TInt32 array = (TInt32) UnsafeArrays.fromDLPack(edited(counted(), STRIDES, 0));
    assertEquals(5, array.getInt(1, 2));
  }

  @Test
  void reversedColumns() {
    TInt32 array =
        (TInt32) UnsafeArrays.fromDLPack(UnsafeArrays.toDLPack(counted().slice(all(), flip())));
    assertArrayEquals(new int[] {2, 1, 0, 5, 4, 3}, array.toArray());
    assertEquals(TInt32.vectorOf(3, 4, 5), array.get(1).slice(flip()).copy());
  }

  @Test
  void everyDtypeRoundTrips() {
    for (NDArray sample : TensorTest.samples()) {
      if (sample instanceof TString) {
        assertIllegal("string", () -> UnsafeArrays.toDLPack(sample));
      } else {
        NDArray back = UnsafeArrays.fromDLPack(UnsafeArrays.toDLPack(sample));
        assertEquals(sample, back);
        assertEquals(UnsafeArrays.address(sample), UnsafeArrays.address(back));
      }
    }
  }

  @Test
  void offsetMisalignedEmptyAndScalarTensors() {
    TUInt8 bytes = TUInt8.vectorOf(0, 4, 3, 2, 1, 0, 0, 0);
    TInt32 first = TInt32.wrap(bytes.asByteBuffer(), Shape.of(2)).get(0);
    TInt32 misaligned = (TInt32) UnsafeArrays.fromDLPack(edited(first, BYTE_OFFSET, 1));
    assertEquals(0x01020304, misaligned.getInt());
    TInt32 empty = (TInt32) UnsafeArrays.fromDLPack(edited(TInt32.ofShape(0, 3), DATA, 0));
    assertEquals(0, empty.transpose().toArray().length);
    assertEquals(0, empty.asByteBuffer().capacity());
  }

  @Test
  void readOnlyAndBroadcastTensorsStayReadOnly() {
    TInt32 array = (TInt32) UnsafeArrays.fromDLPack(UnsafeArrays.toDLPack(counted().readOnly()));
    assertReadOnly(() -> array.setInt(1, 0, 0));
    long again = UnsafeArrays.toDLPack(array);
    assertEquals(1, words(again, FLAGS + 1).getLong(FLAGS) & 1);
    UnsafeArrays.fromDLPack(again);

    long address = UnsafeArrays.address(array.get(1));
    TInt32 broadcast =
        (TInt32)
            UnsafeArrays.wrap(address, DType.INT32, Shape.of(2, 2), new long[] {0, 1}, () -> {});
    assertArrayEquals(new int[] {3, 4, 3, 4}, broadcast.toArray());
    assertReadOnly(() -> broadcast.setInt(1, 0, 0));
  }

  @Test
  void deleterRunsOnceAfterTheLastUse() {
    TInt32 array = counted();
    long exported = UnsafeArrays.toDLPack(array);
    array.close();
    TInt32 imported = (TInt32) UnsafeArrays.fromDLPack(exported);
    for (int i = 0; i < 5000; i++) {
      assertEquals(5, imported.getInt(1, 2));
    }
    assertEquals(0, releases.get());
    imported.close();
    imported.close();
    assertEquals(1, releases.get());
  }

  @Test
  void deleterRunsOnceOnFailure() {
    TInt32 array = counted();
    long future = edited(array, VERSION, 99);
    long negative = UnsafeArrays.toDLPack(array);
    words(negative, SHAPE + 1).setLong(UnsafeArrays.address(TInt64.vectorOf(2, -3)), SHAPE);
    array.close();
    assertThrows(RuntimeException.class, () -> UnsafeArrays.fromDLPack(future));
    assertEquals(0, releases.get());
    assertIllegal("negative", () -> UnsafeArrays.fromDLPack(negative));
    assertEquals(1, releases.get());

    Runnable release = releases::incrementAndGet;
    Shape shape = Shape.of(4);
    assertIllegal("0 strides", () -> UnsafeArrays.wrap(8, DType.INT8, shape, new long[0], release));
    long[] overflowing = {Long.MAX_VALUE};
    assertThrows(
        IllegalArgumentException.class,
        () -> UnsafeArrays.wrap(8, DType.INT64, shape, overflowing, release));
    assertEquals(3, releases.get());
  }

  @Test
  void pickedPositionsAreNotExported() {
    assertIllegal("copy()", () -> UnsafeArrays.toDLPack(counted().slice(pick(1, 0))));
  }

  @Test
  void pinnedHostArray() {
    for (Device pinned : List.of(new Device(3, 0), new Device(11, 0))) {
      TFloat32 array =
          (TFloat32)
              UnsafeArrays.fromDLPack(edited(TFloat32.vectorOf(1, 2, 3), DEVICE, pinned.type()));
      assertEquals(pinned, array.device());
      array.setFloat(4, 0);
      assertArrayEquals(new float[] {3, 2, 4}, array.slice(flip()).toArray());
      assertEquals(4, array.asByteBuffer().getFloat(0));
      assertEquals(5, FixtureModule.sum(array.slice(pick(1, 2))));
      assertEquals(9, FixtureModule.sum(array.slice(flip())));
    }
  }

  @Test
  void gpuArrayReadFromTheCpu() {
    TFloat32 array = onDevice(new Device(2, 1), 2, 3);
    TFloat32 row = array.get(1);
    assertEquals("float32[3] on cuda:1", row.toString());
    assertIllegal("cuda:1", () -> array.getFloat(0, 0));
    assertIllegal("cuda:1", () -> row.setFloat(1, 0));
    assertIllegal("cuda:1", () -> row.set(Float32Array.ofShape(3)));
    assertIllegal("cuda:1", () -> TFloat32.ofShape(3).set(row));
    assertIllegal("cuda:1", () -> row.slice(pick(0)).copy());
    assertIllegal("cuda:1", row::toArray);
    assertIllegal("cuda:1", row::copy);
    assertIllegal("cuda:1", row::data);
    assertIllegal("cuda:1", row::asByteBuffer);
  }
}
