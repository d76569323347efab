package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.all;
import static dev.ferrule.ndarray.Indices.even;
import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.from;
import static dev.ferrule.ndarray.Indices.pick;
import static dev.ferrule.tests.arrays.Refusals.assertClosed;
import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static dev.ferrule.tests.arrays.Refusals.assertReadOnly;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Complex;
import dev.ferrule.DType;
import dev.ferrule.Ferrule;
import dev.ferrule.NDArray;
import dev.ferrule.TBFloat16;
import dev.ferrule.TComplex64;
import dev.ferrule.TFloat32;
import dev.ferrule.TInt32;
import dev.ferrule.TInt64;
import dev.ferrule.TString;
import dev.ferrule.UnsafeArrays;
import dev.ferrule.ndarray.BoolArray;
import dev.ferrule.ndarray.Float16Array;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.FloatDataBuffer;
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.UInt8Array;
import dev.ferrule.tests.Fixtures;
import fixture.FixtureModule;
import fixture.Tuple2;
import fixture.Tuple3;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Arrays as arguments and results: the array cases that every language's suite has. */
class ArrayCallTest extends ScopedTest {
  private static TFloat32 matrix() {
    return FixtureModule.ramp(6).reshape(2, 3);
  }

  @Test
  void arrayIsShared() {
    ByteBuffer bytes = Storage.direct(4);
    TFloat32 array = TFloat32.wrap(bytes, Shape.of(4));
    assertEquals(UnsafeArrays.address(array), FixtureModule.viewAddress(array));
    assertEquals(UnsafeArrays.address(array) + 4, FixtureModule.address(array.slice(from(1))));
    FixtureModule.fill(array, 2);
    assertEquals(2, bytes.getFloat(12));
  }

  @Test
  void arrayResult() {
    assertEquals(Float32Array.vectorOf(0, 1, 2), FixtureModule.ramp(3));
    assertArrayEquals(new int[] {0, 1}, FixtureModule.adoptedRamp(2).toArray());
    assertEquals(Shape.of(0), FixtureModule.ramp(0).shape());
    TFloat32 owned = FixtureModule.ownedZeros(4);
    long alive = FixtureModule.ownersAlive();
    owned.close();
    assertEquals(alive - 1, FixtureModule.ownersAlive());
  }

  @Test
  void arrayWrittenInPlace() {
    try (TFloat32 image = TFloat32.ofShape(2, 3);
        TFloat32 ramp = FixtureModule.ramp(3)) {
      image.setFloat(1.5f, 0, 2);
      image.set(ramp, 1);
      FixtureModule.scale(image.slice(all(), flip()), 3f);
      assertArrayEquals(new float[] {0, 0, 4.5f, 0, 3, 6}, image.toArray());
    }
  }

  @Test
  void stridedArray() {
    TFloat32 reversed = matrix().slice(all(), flip());
    assertEquals(List.of(2.0, 1.0, 0.0, 5.0, 4.0, 3.0), FixtureModule.flatten(reversed));
    assertEquals(7, FixtureModule.sum(reversed.transpose().get(0)));
    assertEquals(0, FixtureModule.sum(reversed.get(1).slice(from(3))));
    NDArray back = FixtureModule.echoArray(reversed);
    assertEquals(reversed, back);
    assertEquals(List.of(3.0, 4.0, 5.0), FixtureModule.flatten(back.get(1).slice(flip())));
    assertEquals(List.of(reversed.get(0)), FixtureModule.echoArrays(List.of(reversed.get(0))));
  }

  @Test
  void wrongDtype() {
    TInt64 longs = TInt64.ofShape(2, 2);
    assertIllegal("image", () -> Fixtures.call("scale", longs));
    assertIllegal("int64", () -> Fixtures.call("sum", longs.get(0)));
    assertIllegal("float16", () -> Fixtures.call("sum", Float16Array.vectorOf(1)));
  }

  @Test
  void wrongRank() {
    assertIllegal("values", () -> FixtureModule.sum(matrix()));
    assertIllegal("image", () -> FixtureModule.scale(matrix().get(0)));
  }

  @Test
  void namedExtents() {
    assertEquals(
        Float32Array.copyOf(new float[][] {{5, 14}, {14, 50}}),
        FixtureModule.matmul(matrix(), matrix().transpose()));
    assertIllegal("matmul", () -> FixtureModule.matmul(matrix(), matrix()));
    assertIllegal("point", () -> FixtureModule.firstOfThree(TFloat32.ofShape(4)));
  }

  @Test
  void contiguousParameter() {
    TFloat32 array = TFloat32.vectorOf(3, 9, 4);
    assertEquals(5, FixtureModule.norm(array.slice(even())));
    assertEquals(UnsafeArrays.address(array), FixtureModule.denseAddress(array));
    assertNotEquals(UnsafeArrays.address(array), FixtureModule.denseAddress(array.slice(even())));
    assertIllegal("contiguous", () -> FixtureModule.fill(array.slice(even()), 0));
  }

  @Test
  void readOnlyArray() {
    TFloat32 array = TFloat32.vectorOf(1, 2, 3).readOnly();
    assertEquals(6, FixtureModule.sum(array));
    assertEquals(UnsafeArrays.address(array), FixtureModule.viewAddress(array));
    assertIllegal("read-only", () -> FixtureModule.fill(array, 0));
    assertTrue(FixtureModule.echoArray(array).isReadOnly());
    assertReadOnly(() -> FixtureModule.constantRamp(2).setFloat(1, 0));
  }

  @Test
  void everyDtype() {
    for (NDArray sample : TensorTest.samples()) {
      assertEquals(sample, FixtureModule.echoArray(sample));
      NDArray zeros = FixtureModule.zeros(sample.dtype().toString(), List.of(2L));
      assertInstanceOf(sample.getClass(), zeros);
    }
    NDArray other = FixtureModule.zeros("float8_e5m2", List.of(2L));
    assertEquals(DType.of("float8_e5m2"), FixtureModule.echoArray(other.get(1)).dtype());

    TBFloat16 half = TBFloat16.wrap(Storage.direct(1).putShort(0, (short) 0x3FC0), Shape.of(2));
    assertEquals(List.of(1.5, 0.0), FixtureModule.flatten(half));
    assertEquals(
        new Tuple2<>(4f, -1f),
        FixtureModule.sumComplex(TComplex64.vectorOf(new Complex(1, -2), new Complex(3, 1))));
  }

  @Test
  void dlpackRoundTrip() {
    TFloat32 array = matrix();
    TFloat32 back = (TFloat32) UnsafeArrays.fromDLPack(UnsafeArrays.toDLPack(array.transpose()));
    FixtureModule.scale(back);
    assertEquals(10, array.getFloat(1, 2));
    assertEquals(FixtureModule.address(array), FixtureModule.address(back));
  }

  @Test
  void overlappingAssign() {
    TFloat32 array = FixtureModule.ramp(4);
    array.set(FixtureModule.echoArrays(List.of(array.slice(flip()))).get(0));
    assertArrayEquals(new float[] {3, 2, 1, 0}, array.toArray());
    array.set(array.asArray().slice(flip()));
    assertArrayEquals(new float[] {0, 1, 2, 3}, array.toArray());
  }

  @Test
  void stringArray() {
    ObjectArray<String> loud = ObjectArray.vectorOf("😀!", "!");
    assertEquals(loud, FixtureModule.exclaim(TString.vectorOf("", "😀").slice(flip())));
    assertEquals(loud, FixtureModule.exclaim(ObjectArray.vectorOf("😀", "")));
    assertIllegal("not null", () -> FixtureModule.exclaim(ObjectArray.ofShape(1)));
    assertIllegal("Integer", () -> Fixtures.call("exclaim", ObjectArray.vectorOf(1)));
  }

  @Test
  void deviceArray() {
    TFloat32 array = (TFloat32) FixtureModule.deviceArray(4, 77);
    assertEquals(new Tuple3<>(0x1000L, 3, 77L), FixtureModule.deviceInfo(array));
    assertEquals(new Tuple3<>(0x1000L, 3, 77L), FixtureModule.deviceInfo(array.slice(even())));
    assertEquals(99, FixtureModule.deviceInfo(UnsafeArrays.withStream(array, 99)).third());
    assertIllegal("ext_dev", () -> FixtureModule.sum(array.slice(even())));
    assertIllegal("ext_dev:3", () -> array.getFloat(0));
    assertIllegal("wrong device", () -> FixtureModule.deviceInfo(matrix()));
  }

  @Test
  void keptArray() {
    try {
      try (TFloat32 array = TFloat32.vectorOf(1, 2, 3)) {
        FixtureModule.keep(array.slice(even()));
        array.setFloat(10, 0);
      }
      assertEquals(13, FixtureModule.keptSum());
      FixtureModule.keep(TFloat32.wrap(Storage.direct(1).putFloat(0, 4), Shape.of(1)));
      System.gc();
      assertEquals(4, FixtureModule.keptSum());
    } finally {
      FixtureModule.dropKeptOnThread();
    }
  }

  @Test
  void npyRoundTrip(@TempDir Path folder) {
    Path file = folder.resolve("matrix.npy");
    matrix().transpose().save(file);
    assertEquals(matrix().transpose(), TFloat32.load(file));
    assertEquals(5, FixtureModule.sum(TFloat32.loadMapped(file).get(1)));
  }

  @Test
  void aPlainArrayIsCopiedForAReadOnlyParameter() {
    assertEquals(4, FixtureModule.sum(Float32Array.vectorOf(1, 2, 3).slice(even())));
    assertEquals(255, FixtureModule.lastByte(UInt8Array.vectorOf(0, 255)));
    assertEquals(List.of(1.0, 0.0), Fixtures.call("flatten", BoolArray.vectorOf(true, false)));
    FloatDataBuffer bigEndian =
        FloatDataBuffer.wrapBytes(ByteBuffer.allocate(8).putFloat(0, 1).putFloat(4, 2));
    assertEquals(3, FixtureModule.sum(Float32Array.wrap(bigEndian, Shape.of(2))));
    assertIllegal("read-only", () -> Fixtures.call("fill", Float32Array.ofShape(2), 1f));
    assertEquals(0, Ferrule.live().bytes());
  }

  @Test
  void pickedPositionsAreCopiedForAReadOnlyParameter() {
    TFloat32 picked = FixtureModule.ramp(5).slice(pick(4, 4, 1));
    assertEquals(9, FixtureModule.sum(picked));
    assertIllegal("read-only", () -> FixtureModule.fill(picked, 0));
  }

  @Test
  void aClosedViewIsNoArgument() {
    TInt32 array = TInt32.ofShape(2, 2);
    TInt32 row = array.get(0);
    row.close();
    assertClosed(() -> FixtureModule.flatten(row));
    assertEquals(4, FixtureModule.flatten(array).size());
  }
}
