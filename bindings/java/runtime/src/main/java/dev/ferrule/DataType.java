package dev.ferrule;

import java.util.List;

/**
 * The type of an array's elements, as DLPack describes it.
 *
 * @param code the kind of number, a {@code DLDataTypeCode}
 * @param bits the size of one lane
 * @param lanes the numbers in one element, which is 1 except in vector types
 */
public record DataType(int code, int bits, int lanes) {
  /** The dtype of {@link TBool}. */
  public static final DataType BOOL = new DataType(6, 8, 1);

  /** The dtype of {@link TInt8}. */
  public static final DataType INT8 = new DataType(0, 8, 1);

  /** The dtype of {@link TInt16}. */
  public static final DataType INT16 = new DataType(0, 16, 1);

  /** The dtype of {@link TInt32}. */
  public static final DataType INT32 = new DataType(0, 32, 1);

  /** The dtype of {@link TInt64}. */
  public static final DataType INT64 = new DataType(0, 64, 1);

  /** The dtype of {@link TUInt8}. */
  public static final DataType UINT8 = new DataType(1, 8, 1);

  /** The dtype of {@link TUInt16}. */
  public static final DataType UINT16 = new DataType(1, 16, 1);

  /** The dtype of {@link TUInt32}. */
  public static final DataType UINT32 = new DataType(1, 32, 1);

  /** The dtype of {@link TUInt64}. */
  public static final DataType UINT64 = new DataType(1, 64, 1);

  /** The dtype of {@link TFloat16}. */
  public static final DataType FLOAT16 = new DataType(2, 16, 1);

  /** The dtype of {@link TBFloat16}. */
  public static final DataType BFLOAT16 = new DataType(4, 16, 1);

  /** The dtype of {@link TFloat32}. */
  public static final DataType FLOAT32 = new DataType(2, 32, 1);

  /** The dtype of {@link TFloat64}. */
  public static final DataType FLOAT64 = new DataType(2, 64, 1);

  /** The dtype of {@link TComplex64}. */
  public static final DataType COMPLEX64 = new DataType(5, 64, 1);

  /** The dtype of {@link TComplex128}. */
  public static final DataType COMPLEX128 = new DataType(5, 128, 1);

  /** The dtype of {@link TString}, which is Ferrule's own and not DLPack's. */
  public static final DataType STRING = new DataType(AbiConstants.FERRULE_DTYPE_STRING, 64, 1);

  /**
   * Checks that the numbers fit DLPack's struct.
   *
   * @param code from 0 to 255
   * @param bits from 1 to 255
   * @param lanes from 1 to 65535
   */
  public DataType {
    if (code < 0 || code > 0xFF || bits < 1 || bits > 0xFF || lanes < 1 || lanes > 0xFFFF) {
      throw new IllegalArgumentException(
          "no dtype has code " + code + ", " + bits + " bits and " + lanes + " lanes");
    }
  }

  /** Returns the dtype with a name such as {@code float32} or {@code float8_e4m3fn}. */
  public static DataType of(String name) {
    List<?> parts = (List<?>) PackedFunc.callBuiltin("ferrule.dtype", name);
    int[] numbers = parts.stream().mapToInt(part -> ((Number) part).intValue()).toArray();
    return new DataType(numbers[0], numbers[1], numbers[2]);
  }

  /** Returns the name, such as {@code float32}. */
  @Override
  public String toString() {
    return (String)
        PackedFunc.callBuiltin("ferrule.dtype_name", (long) code, (long) bits, (long) lanes);
  }

  static DataType unpack(int packed) {
    return new DataType(packed & 0xFF, packed >>> 8 & 0xFF, packed >>> 16);
  }

  /** The bits of a DLDataType. */
  int pack() {
    return code | bits << 8 | lanes << 16;
  }

  /** The size of an element, or 0 if it is no whole number of bytes. */
  int bytes() {
    return bits * lanes % Byte.SIZE == 0 ? bits * lanes / Byte.SIZE : 0;
  }
}
