package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.all;
import static dev.ferrule.ndarray.Indices.at;
import static dev.ferrule.ndarray.Indices.ellipsis;
import static dev.ferrule.ndarray.Indices.even;
import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.from;
import static dev.ferrule.ndarray.Indices.newAxis;
import static dev.ferrule.ndarray.Indices.odd;
import static dev.ferrule.ndarray.Indices.pick;
import static dev.ferrule.ndarray.Indices.range;
import static dev.ferrule.ndarray.Indices.step;
import static dev.ferrule.ndarray.Indices.to;
import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static dev.ferrule.tests.arrays.Refusals.assertOutOfBounds;
import static dev.ferrule.tests.arrays.Refusals.assertReadOnly;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.FloatDataBuffer;
import dev.ferrule.ndarray.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What every buffer and array does, whatever memory it is in. */
@ParameterizedClass
@EnumSource(Storage.class)
class EveryStorageTest extends ScopedTest {
  @Parameter Storage storage;

  private static void assertHolds(Float32Array array, float... expected) {
    assertArrayEquals(expected, array.toArray());
    int next = 0;
    for (long[] at : array.shape().coordinates()) {
      assertEquals(expected[next++], array.getFloat(at));
    }
  }

  @Test
  void bufferSlicesShareElements() {
    FloatDataBuffer buffer = storage.buffer(10);
    FloatDataBuffer middle = buffer.slice(2, 6).slice(1, 4);
    middle.write(1, new float[] {9, 1, 2, 3}, 1, 3);
    middle.setObject(7f, 0);
    float[] read = new float[7];
    buffer.read(2, read, 1, 6);
    assertArrayEquals(new float[] {0, 0, 7, 1, 2, 3, 0}, read);
    assertEquals(3, buffer.getFloat(6));
  }

  @Test
  void bufferChecksIndices() {
    FloatDataBuffer buffer = storage.buffer(10).slice(2, 4);
    for (long index : new long[] {-1, 4, 1L << 32, Long.MIN_VALUE}) {
      assertThrows(IndexOutOfBoundsException.class, () -> buffer.getFloat(index));
      assertThrows(IndexOutOfBoundsException.class, () -> buffer.setFloat(1, index));
    }
    assertThrows(IndexOutOfBoundsException.class, () -> buffer.slice(1, Long.MAX_VALUE));
    assertThrows(IndexOutOfBoundsException.class, () -> buffer.read(2, new float[9], 0, 3));
    assertIllegal("has 5", () -> buffer.copyTo(storage.buffer(5)));
  }

  @Test
  void readOnlyViewsRefuseEveryWrite() {
    FloatDataBuffer buffer = storage.buffer(3).readOnly().slice(0, 3);
    assertReadOnly(() -> buffer.setFloat(1, 0));
    assertReadOnly(() -> storage.ramp(3).read(buffer));
    assertReadOnly(() -> Float32Array.wrap(buffer, Shape.of(3)).setFloat(1, 0));

    Float32Array row = storage.ramp(2, 3).readOnly().get(1);
    assertTrue(row.isReadOnly());
    assertReadOnly(() -> row.setFloat(1, 0));
    assertReadOnly(() -> row.setObject(1f, 0));
    assertReadOnly(() -> row.write(new float[3]));
    assertReadOnly(() -> row.set(storage.array(3)));
    assertReadOnly(() -> storage.array(3).copyTo(row));
    assertHolds(row, 3, 4, 5);
    assertFalse(row.copy().isReadOnly());
  }

  @Test
  void elementsAreInRowMajorOrder() {
    Float32Array array = storage.array(2, 1, 2, 1, 2);
    array.setFloat(1.5f, 1, 0, 0, 0, 1);
    array.setObject(2.5f, 0, 0, 1, 0, 0);
    assertHolds(array, 0, 0, 2.5f, 0, 0, 1.5f, 0, 0);
  }

  @Test
  void badCoordinatesNameTheAxis() {
    Float32Array array = storage.ramp(2, 3);
    assertOutOfBounds("index 3 is outside axis 1", () -> array.getFloat(0, 3));
    assertOutOfBounds("index -1 is outside axis 0", () -> array.setFloat(1, -1, 0));
    assertOutOfBounds("4294967296", () -> array.getFloat(1L << 32, 0));
    assertOutOfBounds("got 1", () -> array.getFloat(0));
    assertOutOfBounds("got 3", () -> array.get(0, 0, 0));
    assertOutOfBounds("axis 0", () -> array.get(2));
    assertOutOfBounds("axis 1", () -> array.slice(all(), pick(0, 3)));
    assertOutOfBounds("no axis 2", () -> array.transpose(0, 2));
    assertIllegal("once", () -> array.transpose(1, -1));
    assertIllegal("one ellipsis", () -> array.slice(ellipsis(), ellipsis()));
  }

  @Test
  void scalarsAndEmptyArrays() {
    Float32Array scalar = storage.array();
    scalar.setFloat(4);
    assertHolds(scalar.copy(), 4);
    Float32Array empty = storage.array(2, 0, 3);
    assertHolds(empty.slice(at(1), flip(), from(2)).copy());
    assertEquals(Shape.of(0, 5), empty.reshape(-1, 5).shape());
    assertIllegal("any extent", () -> empty.reshape(0, -1));
    assertOutOfBounds("axis 1", () -> empty.getFloat(0, 0, 0));
  }

  @Test
  void everyKindOfIndex() {
    Float32Array array = storage.ramp(5);
    assertHolds(array.slice(even()), 0, 2, 4);
    assertHolds(array.slice(odd()), 1, 3);
    assertHolds(array.slice(flip()), 4, 3, 2, 1, 0);
    assertHolds(array.slice(step(3)), 0, 3);
    assertHolds(array.slice(step(Long.MIN_VALUE)), 4);
    assertHolds(array.slice(step(Long.MAX_VALUE)), 0);
    assertHolds(array.slice(range(1, -1)), 1, 2, 3);
    assertHolds(array.slice(from(-2)), 3, 4);
    assertHolds(array.slice(to(2)), 0, 1);
    assertHolds(array.slice(at(-1)), 4);
    assertHolds(array.slice(pick(3, -1, 3, 0)), 3, 4, 3, 0);
    assertEquals(Shape.of(1, 5, 1), array.slice(newAxis(), ellipsis(), newAxis()).shape());
  }

  @Test
  void viewsWriteThrough() {
    Float32Array array = storage.ramp(2, 3);
    array.slice(all(), flip()).setFloat(10, 0, 0);
    array.transpose().get(0).write(new float[] {20, 30});
    array.reshape(-1).slice(pick(4, 1)).set(storage.ramp(4).slice(from(2)));
    assertHolds(array, 20, 3, 10, 30, 2, 5);
  }

  @Test
  void setCopiesASubArray() {
    Float32Array array = storage.array(2, 3);
    array.set(storage.ramp(3), 1);
    array.set(storage.ramp(9).get(8), 0, 1);
    assertIllegal("cannot copy", () -> array.set(storage.ramp(2), 0));
    assertIllegal("has 5", () -> array.write(new float[5]));
    assertHolds(array, 0, 8, 0, 0, 1, 2);
  }

  @Test
  void overlappingAssignment() {
    Float32Array array = storage.ramp(6);
    array.set(array.slice(flip()));
    assertHolds(array, 5, 4, 3, 2, 1, 0);
    array.slice(from(1)).set(array.slice(to(-1)));
    assertHolds(array, 5, 5, 4, 3, 2, 1);
    array.slice(pick(2, 3, 4)).set(array.slice(range(1, 4)));
    assertHolds(array, 5, 5, 5, 4, 3, 1);

    Float32Array square = storage.ramp(2, 2);
    square.transpose().copyTo(square);
    assertHolds(square, 0, 2, 1, 3);

    FloatDataBuffer buffer = storage.buffer(6);
    buffer.write(0, new float[] {0, 1, 2, 3, 4, 5}, 0, 6);
    buffer.slice(0, 5).copyTo(buffer.slice(1, 5));
    assertHolds(Float32Array.wrap(buffer, Shape.of(6)), 0, 0, 1, 2, 3, 4);
  }

  @Test
  void copiesToEveryOtherStorage() {
    Float32Array source = storage.ramp(3, 131, 2);
    for (Storage other : Storage.values()) {
      for (Float32Array view :
          List.of(source, source.transpose(), source.slice(flip(), odd()), source.get(1))) {
        Float32Array target = other.array(view.shape().toArray());
        view.copyTo(target);
        for (long[] at : view.shape().coordinates()) {
          assertEquals(view.getFloat(at), target.getFloat(at), other.name());
        }
      }
    }
  }

  @Test
  void aCopyIsIndependentAndInLogicalOrder() {
    Float32Array array = storage.ramp(2, 3);
    Float32Array transposed = array.transpose();
    assertFalse(transposed.isContiguous());
    assertIllegal("needs a copy", () -> transposed.reshape(6));
    assertIllegal("cannot reshape", () -> array.reshape(4, -1));
    Float32Array copy = transposed.copy();
    array.setFloat(9, 0, 0);
    assertHolds(copy.reshape(6), 0, 3, 1, 4, 2, 5);
  }

  @Test
  void convertsToNestedArrays() {
    Float32Array array = storage.ramp(2, 3).transpose();
    assertArrayEquals(new float[][] {{0, 3}, {1, 4}, {2, 5}}, array.toNested(float[][].class));
    assertArrayEquals(new Float[] {2f, 5f}, array.get(2).toNested(Float[].class));
    assertIllegal("cannot hold", () -> array.toNested(float[].class));
    assertIllegal("expected float[]", () -> array.toNested(int[][].class));
    assertIllegal("expected float[]", () -> array.toNested(float[][][].class));
  }

  @Test
  void iterates() {
    Float32Array array = storage.ramp(2, 2).slice(flip());
    List<Object> seen = new ArrayList<>();
    array.elements(1).forEach(row -> seen.add(row.getFloat(1)));
    array.scalars().forEach(seen::add);
    assertEquals(List.of(3f, 1f, 2f, 3f, 0f, 1f), seen);

    seen.clear();
    array.forEachElement(1, (at, row) -> seen.add(Arrays.toString(at) + row.getFloat(0)));
    array.get(0).forEachScalar((at, value) -> seen.add(Arrays.toString(at) + value));
    assertEquals(List.of("[0]2.0", "[1]0.0", "[0]2.0", "[1]3.0"), seen);
    assertOutOfBounds("3 axes", () -> array.elements(3));
  }

  @Test
  void equalityIgnoresStorage() {
    Float32Array array = storage.ramp(2, 3);
    array.setFloat(Float.NaN, 0, 0);
    for (Storage other : Storage.values()) {
      Float32Array same = other.ramp(2, 3);
      assertNotEquals(array, same);
      same.setFloat(Float.NaN, 0, 0);
      assertEquals(array, same);
      assertEquals(array.hashCode(), same.hashCode());
      assertNotEquals(array, same.reshape(3, 2));
    }
  }

  @Test
  void printsRows() {
    assertEquals("float32[2, 2]\n[[0.0, 1.0],\n [2.0, 3.0]]", storage.ramp(2, 2).toString());
    assertEquals("float32[] 0.0", storage.array().toString());
    assertEquals(
        "float32[1001] [0.0, 1.0, 2.0, ..., 998.0, 999.0, 1000.0]", storage.ramp(1001).toString());
  }
}
