package dev.ferrule.tests.arrays;

import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static dev.ferrule.tests.arrays.Refusals.assertOutOfBounds;
import static dev.ferrule.tests.arrays.Refusals.assertReadOnly;
import static dev.ferrule.tests.arrays.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.ndarray.BoolArray;
import dev.ferrule.ndarray.BooleanDataBuffer;
import dev.ferrule.ndarray.ByteDataBuffer;
import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.DataLayout;
import dev.ferrule.ndarray.DataLayouts;
import dev.ferrule.ndarray.Float16Array;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.FloatDataBuffer;
import dev.ferrule.ndarray.FloatDataLayout;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.ndarray.Int32Array;
import dev.ferrule.ndarray.Int8Array;
import dev.ferrule.ndarray.IntDataBuffer;
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.ShortDataBuffer;
import dev.ferrule.ndarray.UInt32Array;
import dev.ferrule.ndarray.UInt64Array;
import dev.ferrule.ndarray.UInt8Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What ferrule-ndarray does beyond {@link EveryStorageTest}. */
class PureArrayTest {
  @Test
  void shapesAreChecked() {
    assertEquals(6, Shape.of(2, 3).size());
    assertEquals(3, Shape.of(2, 3).extent(-1));
    assertOutOfBounds("no axis 2", () -> Shape.of(2, 3).extent(2));
    assertIllegal("negative", () -> Shape.of(2, -1));
    assertIllegal("overflows", () -> Shape.of(1L << 32, 1L << 31));
    assertIllegal("overflows", () -> Shape.of(0, 1L << 32, 1L << 31));
    assertIllegal("at most 64", () -> Shape.of(new long[65]));
    assertIllegal("cannot be 0", () -> Indices.step(0));
    assertIllegal("-1", () -> FloatDataBuffer.allocate(-1));
    assertRefused(OutOfMemoryError.class, "allocate", () -> Float32Array.ofShape(1L << 60));
  }

  @Test
  void wrappingSharesAndFactoriesCopy() {
    int[] values = {1, 2, 3, 4};
    Int32Array shared = Int32Array.wrap(IntDataBuffer.wrap(values), Shape.of(2, 2));
    Int32Array copied = Int32Array.vectorOf(values);
    shared.setInt(9, 1, 0);
    assertEquals(9, values[2]);
    assertEquals(3, copied.getInt(2));
    assertIllegal("has 4", () -> Int32Array.wrap(IntDataBuffer.wrap(values), Shape.of(3)));
  }

  @Test
  void nioBuffersKeepTheirByteOrderAndTheirPosition() {
    ByteBuffer bytes = ByteBuffer.allocate(12).putFloat(7).putFloat(1).putFloat(2).position(4);
    FloatDataBuffer big = FloatDataBuffer.wrapBytes(bytes);
    assertEquals(4, bytes.position());
    bytes.order(ByteOrder.LITTLE_ENDIAN).limit(4);
    assertEquals(3, big.getFloat(0) + big.getFloat(1));
    assertReadOnly(
        () -> FloatDataBuffer.wrap(FloatBuffer.allocate(1).asReadOnlyBuffer()).setFloat(1, 0));
    assertIllegal("whole number", () -> FloatDataBuffer.wrapBytes(ByteBuffer.allocate(6)));
    assertIllegal(
        "power of two",
        () -> FloatDataBuffer.wrapBytes(ByteBuffer.allocate(12), ByteBuffer.allocate(4)));
  }

  @Test
  void overlapIsSeenThroughSeparateWrappers() {
    float[] array = new float[4];
    ByteBuffer direct = Storage.direct(4);
    ByteBuffer heap = ByteBuffer.allocate(16);
    for (List<FloatDataBuffer> pair :
        List.of(
            List.of(FloatDataBuffer.wrap(array), FloatDataBuffer.wrap(array)),
            List.of(
                FloatDataBuffer.wrap(array),
                FloatDataBuffer.wrap(FloatBuffer.wrap(array).asReadOnlyBuffer())),
            List.of(FloatDataBuffer.wrapBytes(heap), FloatDataBuffer.wrap(heap.asFloatBuffer())),
            List.of(
                FloatDataBuffer.wrapBytes(direct), FloatDataBuffer.wrap(direct.asFloatBuffer())))) {
      Float32Array target = Float32Array.wrap(pair.get(0), Shape.of(4));
      Float32Array source = Float32Array.wrap(pair.get(1), Shape.of(4));
      target.write(new float[] {1, 2, 3, 4});
      target.set(source.slice(Indices.flip()));
      target.slice(Indices.from(1)).set(source.slice(Indices.to(3)));
      assertArrayEquals(new float[] {4, 4, 3, 2}, target.toArray());
    }
  }

  @Test
  void copiesNestedArrays() {
    int[][][] nested = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
    assertEquals(6, Int32Array.copyOf(nested).getInt(1, 0, 1));
    assertArrayEquals(nested, Int32Array.copyOf(nested).toNested(int[][][].class));
    assertEquals(Shape.of(2, 0, 0), Int32Array.copyOf(new int[2][0][5]).shape());
    assertIllegal("lengths 2 and 1", () -> Int32Array.copyOf(new int[][] {{1, 2}, {3}}));
    assertIllegal("null", () -> Int32Array.copyOf(new int[][] {null, {3}}));
    assertIllegal("got long[][]", () -> Int32Array.copyOf(new long[1][1]));

    String[][] words = {{"a", "b"}, {"c", null}};
    ObjectArray<String> strings = ObjectArray.copyOf(String.class, words);
    assertArrayEquals(words, strings.toNested(String[][].class));
    assertEquals("object[2] [\"b\", null]", strings.transpose().get(1).toString());
  }

  @Test
  void unsignedElementsHaveValuesAndBits() {
    UInt8Array bytes = UInt8Array.vectorOf(255, 1);
    assertEquals(255, bytes.getInt(0));
    assertEquals(-1, bytes.getByte(0));
    assertEquals("uint8[2] [255, 1]", bytes.toString());
    assertRefused(ArithmeticException.class, "256", () -> bytes.setInt(256, 0));
    assertRefused(ArithmeticException.class, "-1", () -> bytes.setInt(-1, 0));
    assertNotEquals(bytes, Int8Array.vectorOf((byte) -1, (byte) 1));
    assertEquals(4_000_000_000L, UInt32Array.scalarOf(4_000_000_000L).getLong());
    assertEquals("uint64[] 18446744073709551615", UInt64Array.scalarOf(-1).toString());
  }

  @Test
  void halvesHaveTheirKnownValues() {
    ShortDataBuffer bits = ShortDataBuffer.wrap(new short[] {0x3FC0, 0x3E00, 1, 0x7BFF});
    assertEquals(1.5f, DataLayouts.BFLOAT16.applyTo(bits).getFloat(0));
    assertArrayEquals(
        new float[] {1.9375f, 1.5f, 0x1p-24f, 65504},
        Float16Array.wrap(bits, Shape.of(4)).toArray());
    assertArrayEquals(
        new float[] {65504, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, -0f},
        Float16Array.vectorOf(65519, 65520, -1e30f, -1e-30f).toArray());
  }

  @Test
  void halvesRoundTripAndRoundToEven() {
    ShortDataBuffer bits = ShortDataBuffer.allocate(2);
    for (FloatDataLayout<ShortDataBuffer> layout :
        List.of(DataLayouts.FLOAT16, DataLayouts.BFLOAT16)) {
      FloatDataBuffer floats = layout.applyTo(bits);
      for (int pattern = 0; pattern <= 0xFFFF; pattern++) {
        bits.write(0, new short[] {(short) pattern, (short) (pattern + 1)}, 0, 2);
        float value = floats.getFloat(0);
        float next = floats.getFloat(1);
        assertEquals(pattern, stored(bits, floats, value));
        if (Float.isFinite(value) && Float.isFinite(next)) {
          float tie = (float) (((double) value + next) / 2);
          assertEquals(pattern + 1 & ~1, stored(bits, floats, tie));
          assertEquals(pattern, stored(bits, floats, Math.nextAfter(tie, value)));
          assertEquals(pattern + 1, stored(bits, floats, Math.nextAfter(tie, next)));
        }
      }
      floats.setFloat(Float.intBitsToFloat(0x7F80_0001), 0);
      assertTrue(Float.isNaN(floats.getFloat(0)));
    }
  }

  private static int stored(ShortDataBuffer bits, FloatDataBuffer floats, float value) {
    floats.setFloat(value, 0);
    return Short.toUnsignedInt(bits.getShort(0));
  }

  @Test
  void anyByteButZeroIsTrue() {
    byte[] bytes = {0, 2, 0};
    BooleanDataBuffer flags = DataLayouts.BOOL.applyTo(ByteDataBuffer.wrap(bytes));
    flags.setBoolean(true, 2);
    assertEquals(BoolArray.vectorOf(false, true, true), BoolArray.wrap(flags, Shape.of(3)));
    assertEquals(1, bytes[2]);
  }

  @Test
  void aLayoutPresentsObjects() {
    DataLayout<IntDataBuffer, LocalDate> dates =
        new DataLayout<>() {
          @Override
          public LocalDate readObject(IntDataBuffer stored, long index) {
            return LocalDate.ofYearDay(stored.getInt(index), stored.getInt(index + 1));
          }

          @Override
          public void writeObject(IntDataBuffer stored, LocalDate value, long index) {
            stored.write(index, new int[] {value.getYear(), value.getDayOfYear()}, 0, 2);
          }

          @Override
          public int width() {
            return 2;
          }
        };
    int[] stored = {2000, 32, 1999, 1};
    DataBuffer<LocalDate> buffer = dates.applyTo(IntDataBuffer.wrap(stored));
    ObjectArray<LocalDate> array = ObjectArray.wrap(buffer, Shape.of(2));
    array.set(array.slice(Indices.flip()));
    assertEquals(LocalDate.of(2000, 2, 1), array.getObject(1));
    assertArrayEquals(new int[] {1999, 1, 2000, 32}, stored);
    assertIllegal("width 2", () -> dates.applyTo(IntDataBuffer.allocate(3)));
  }

  @Test
  void printingIsBounded() {
    long[] extents = new long[20];
    Arrays.fill(extents, 2);
    assertTrue(Int8Array.ofShape(extents).toString().length() < 30_000);
    assertEquals("int8[1000000000, 0] []", Int8Array.ofShape(1_000_000_000, 0).toString());
  }
}
