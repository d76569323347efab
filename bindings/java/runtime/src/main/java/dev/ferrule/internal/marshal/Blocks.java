package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_UNINITIALIZED;

import dev.ferrule.DType;
import dev.ferrule.internal.array.DTypes;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Moves numbers that lie side by side: Java's primitive arrays, and native lists' blocks. */
public final class Blocks {
  /** Fewer boxed numbers are not worth a block. */
  private static final int FEWEST = 16;

  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;
  private static final int UNSIGNED = DType.UINT8.code();
  private static final int FLOAT = DType.FLOAT32.code();

  private Blocks() {}

  /** Pushes a copy of a primitive array as a list. */
  public static void pushList(Frame frame, Object array, DType dtype) {
    char element = elementOf(array, dtype);
    frame.check(
        Native.ferrule_list_pack(DTypes.pack(dtype), 0, Array.getLength(array), frame.result()));
    long block = Native.ferrule_list_block(frame.resultBits(), frame.out(), frame.secondOut());
    Jni.transfer(array, element, block, false);
    frame.moveResult();
  }

  /** Pushes a copy of a primitive array as an array, and gives what copies it back. */
  public static Runnable pushArray(Frame frame, Object array, DType dtype) {
    char element = elementOf(array, dtype);
    long[] shape = {Array.getLength(array)};
    frame.check(
        Native.ferrule_array_create(
            DTypes.pack(dtype), shape, FERRULE_ARRAY_UNINITIALIZED, frame.result()));
    // A DLTensor starts with the address of its data.
    Jni.copy(Native.ferrule_array_tensor(frame.resultBits()), frame.out(), Long.BYTES);
    long data = frame.getLong(frame.out());
    Jni.transfer(array, element, data, false);
    frame.moveResult();
    return () -> Jni.transfer(array, element, data, true);
  }

  /** The dtype of a primitive array that is a list of numbers, or null for any other value. */
  static DType dtypeOf(Object value) {
    if (value instanceof double[]) {
      return DType.FLOAT64;
    } else if (value instanceof float[]) {
      return DType.FLOAT32;
    } else if (value instanceof long[]) {
      return DType.INT64;
    } else if (value instanceof int[]) {
      return DType.INT32;
    }
    return value instanceof short[] ? DType.INT16 : null;
  }

  /** Many floats, or many integers, as a primitive array; any other items as they are. */
  static Object unboxed(Object[] items) {
    if (items.length < FEWEST || !(items[0] instanceof Number)) {
      return items;
    } else if (items[0] instanceof Double || items[0] instanceof Float) {
      double[] reals = new double[items.length];
      for (int i = 0; i < items.length; i++) {
        if (!(items[i] instanceof Double || items[i] instanceof Float)) {
          return items;
        }
        reals[i] = ((Number) items[i]).doubleValue();
      }
      return reals;
    }
    long[] integers = new long[items.length];
    for (int i = 0; i < items.length; i++) {
      if (!(items[i] instanceof Long || items[i] instanceof Integer)) {
        return items;
      }
      integers[i] = ((Number) items[i]).longValue();
    }
    return integers;
  }

  /** The numbers of a list, or null if it has no block. */
  static List<Object> read(Frame frame, long list) {
    long block = Native.ferrule_list_block(list, frame.out(), frame.secondOut());
    if (block == 0) {
      return null;
    }
    DType dtype = DTypes.unpack(frame.getInt(frame.out()));
    long count = frame.getLong(frame.secondOut());
    if (count > LONGEST_ARRAY) {
      throw new OutOfMemoryError(count + " numbers are too many for a Java list");
    }
    IntFunction<Object> number = copy(block, dtype, (int) count);
    List<Object> numbers = new ArrayList<>((int) count);
    for (int i = 0; i < count; i++) {
      numbers.add(number.apply(i));
    }
    return numbers;
  }

  /** Copies a block, and gives what boxes its numbers as {@link ValueReader} would. */
  private static IntFunction<Object> copy(long block, DType dtype, int count) {
    if (dtype.code() == FLOAT && dtype.bits() == Double.SIZE) {
      double[] doubles = filled(new double[count], block);
      return i -> doubles[i];
    } else if (dtype.code() == FLOAT) {
      float[] floats = filled(new float[count], block);
      return i -> (double) floats[i];
    }
    long mask = dtype.code() == UNSIGNED ? -1L >>> Long.SIZE - dtype.bits() : -1L;
    if (dtype.bits() == Byte.SIZE) {
      byte[] bytes = filled(new byte[count], block);
      return i -> bytes[i] & mask;
    } else if (dtype.bits() == Short.SIZE) {
      short[] shorts = filled(new short[count], block);
      return i -> shorts[i] & mask;
    } else if (dtype.bits() == Integer.SIZE) {
      int[] ints = filled(new int[count], block);
      return i -> ints[i] & mask;
    }
    long[] longs = filled(new long[count], block);
    return dtype.code() == UNSIGNED ? i -> ValueReader.unsigned(longs[i]) : i -> longs[i];
  }

  private static <A> A filled(A array, long block) {
    Jni.transfer(array, array.getClass().getName().charAt(1), block, true);
    return array;
  }

  /** The JVM's letter for an array's elements, which must be as wide as the dtype's. */
  private static char elementOf(Object array, DType dtype) {
    char element = array.getClass().isArray() ? array.getClass().getName().charAt(1) : 'L';
    int bytes =
        switch (element) {
          case 'Z', 'B' -> Byte.BYTES;
          case 'S' -> Short.BYTES;
          case 'I', 'F' -> Integer.BYTES;
          case 'J', 'D' -> Long.BYTES;
          default -> -1;
        };
    if (bytes != DTypes.bytes(dtype) || dtype.code() == DType.STRING.code()) {
      throw new IllegalArgumentException(
          "a " + array.getClass().getTypeName() + " does not hold " + dtype);
    }
    return element;
  }
}
