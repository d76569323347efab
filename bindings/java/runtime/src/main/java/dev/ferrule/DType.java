package dev.ferrule;

import dev.ferrule.internal.jni.AbiConstants;
import dev.ferrule.internal.marshal.Builtins;
import java.io.Serializable;
import java.util.List;

/**
 * The type of an array's elements, as DLPack describes it.
 *
 * @param code the kind of number, a {@code DLDataTypeCode}
 * @param bits the size of one lane
 * @param lanes the numbers in one element, which is 1 except in vector types
 * @serial exclude
 */
public record DType(int code, int bits, int lanes) implements Serializable {
  /** The dtype of {@link TBool}. */
  public static final DType BOOL = new DType(6, 8, 1);

  /** The dtype of {@link TInt8}. */
  public static final DType INT8 = new DType(0, 8, 1);

  /** The dtype of {@link TInt16}. */
  public static final DType INT16 = new DType(0, 16, 1);

  /** The dtype of {@link TInt32}. */
  public static final DType INT32 = new DType(0, 32, 1);

  /** The dtype of {@link TInt64}. */
  public static final DType INT64 = new DType(0, 64, 1);

  /** The dtype of {@link TUInt8}. */
  public static final DType UINT8 = new DType(1, 8, 1);

  /** The dtype of {@link TUInt16}. */
  public static final DType UINT16 = new DType(1, 16, 1);

  /** The dtype of {@link TUInt32}. */
  public static final DType UINT32 = new DType(1, 32, 1);

  /** The dtype of {@link TUInt64}. */
  public static final DType UINT64 = new DType(1, 64, 1);

  /** The dtype of {@link TFloat16}. */
  public static final DType FLOAT16 = new DType(2, 16, 1);

  /** The dtype of {@link TBFloat16}. */
  public static final DType BFLOAT16 = new DType(4, 16, 1);

  /** The dtype of {@link TFloat32}. */
  public static final DType FLOAT32 = new DType(2, 32, 1);

  /** The dtype of {@link TFloat64}. */
  public static final DType FLOAT64 = new DType(2, 64, 1);

  /** The dtype of {@link TComplex64}. */
  public static final DType COMPLEX64 = new DType(5, 64, 1);

  /** The dtype of {@link TComplex128}. */
  public static final DType COMPLEX128 = new DType(5, 128, 1);

  /** The dtype of {@link TString}, which is Ferrule's own and not DLPack's. */
  public static final DType STRING = new DType(AbiConstants.FERRULE_DTYPE_STRING, 64, 1);

  /**
   * Checks that the numbers fit DLPack's struct.
   *
   * @param code from 0 to 255
   * @param bits from 1 to 255
   * @param lanes from 1 to 65535
   */
  public DType {
    if (code < 0 || code > 0xFF || bits < 1 || bits > 0xFF || lanes < 1 || lanes > 0xFFFF) {
      throw new IllegalArgumentException(
          "no dtype has code " + code + ", " + bits + " bits and " + lanes + " lanes");
    }
  }

  /**
   * {@return the dtype with a name such as {@code float32} or {@code float8_e4m3fn}}
   *
   * @param name its name
   */
  public static DType of(String name) {
    List<?> parts = (List<?>) Builtins.call("ferrule.dtype", name);
    int[] numbers = parts.stream().mapToInt(part -> ((Number) part).intValue()).toArray();
    return new DType(numbers[0], numbers[1], numbers[2]);
  }

  /** Returns the name, such as {@code float32}. */
  @Override
  public String toString() {
    return (String) Builtins.call("ferrule.dtype_name", (long) code, (long) bits, (long) lanes);
  }
}
