package dev.ferrule.internal.array;

import dev.ferrule.DType;

/** A {@link DType} as native code has it. */
public final class DTypes {
  private DTypes() {}

  /** The bits of a DLDataType. */
  public static int pack(DType dtype) {
    return dtype.code() | dtype.bits() << 8 | dtype.lanes() << 16;
  }

  public static DType unpack(int packed) {
    return new DType(packed & 0xFF, packed >>> 8 & 0xFF, packed >>> 16);
  }

  /** The size of an element, or 0 if it is no whole number of bytes. */
  public static int bytes(DType dtype) {
    int bits = dtype.bits() * dtype.lanes();
    return bits % Byte.SIZE == 0 ? bits / Byte.SIZE : 0;
  }
}
