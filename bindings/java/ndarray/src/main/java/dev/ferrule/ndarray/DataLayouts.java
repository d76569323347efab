package dev.ferrule.ndarray;

/** The layouts of the dtypes that Java has no primitive for. Writes round to the nearest even. */
public final class DataLayouts {
  /** IEEE 754 half precision. Values too large for it become infinite. */
  public static final FloatDataLayout<ShortDataBuffer> FLOAT16 = new Float16();

  /** The upper half of a {@code float}. */
  public static final FloatDataLayout<ShortDataBuffer> BFLOAT16 = new BFloat16();

  /** A byte that is false if it is 0. True is written as 1. */
  public static final BooleanDataLayout<ByteDataBuffer> BOOL = new Bool();

  private DataLayouts() {}

  private static final class Float16 implements FloatDataLayout<ShortDataBuffer> {
    private static final int INFINITY = 0x7C00;
    private static final int SMALLEST_NORMAL = 0x0400;
    private static final int FRACTION = 0x03FF;
    private static final int DROPPED_BITS = 13;
    private static final int BIAS_DIFFERENCE = (127 - 15) << 23;

    @Override
    public float readFloat(ShortDataBuffer stored, long index) {
      int half = stored.getShort(index);
      int magnitude = half & 0x7FFF;
      int bits;
      if (magnitude >= INFINITY) {
        bits = 0x7F80_0000 | magnitude << DROPPED_BITS;
      } else if (magnitude >= SMALLEST_NORMAL) {
        bits = (magnitude << DROPPED_BITS) + BIAS_DIFFERENCE;
      } else {
        bits = Float.floatToRawIntBits(magnitude * 0x1p-24f);
      }
      return Float.intBitsToFloat((half & 0x8000) << 16 | bits);
    }

    @Override
    public void writeFloat(ShortDataBuffer stored, float value, long index) {
      int bits = Float.floatToRawIntBits(value);
      float magnitude = Math.abs(value);
      int half;
      if (Float.isNaN(value)) {
        half = INFINITY | nonzero(bits >>> DROPPED_BITS & FRACTION, 0x0200);
      } else if (magnitude >= 0x1p16f) {
        half = INFINITY;
      } else if (magnitude >= 0x1p-14f) {
        half = rounded((bits & 0x7FFF_FFFF) - BIAS_DIFFERENCE, DROPPED_BITS);
      } else {
        half = (int) Math.rint(magnitude * 0x1p24f);
      }
      stored.setShort((short) (bits >>> 16 & 0x8000 | half), index);
    }
  }

  private static final class BFloat16 implements FloatDataLayout<ShortDataBuffer> {
    @Override
    public float readFloat(ShortDataBuffer stored, long index) {
      return Float.intBitsToFloat(stored.getShort(index) << 16);
    }

    @Override
    public void writeFloat(ShortDataBuffer stored, float value, long index) {
      int bits = Float.floatToRawIntBits(value);
      int upper = bits >>> 16;
      int half = Float.isNaN(value) ? upper | nonzero(upper & 0x7F, 0x40) : rounded(bits, 16);
      stored.setShort((short) half, index);
    }
  }

  private static final class Bool implements BooleanDataLayout<ByteDataBuffer> {
    @Override
    public boolean readBoolean(ByteDataBuffer stored, long index) {
      return stored.getByte(index) != 0;
    }

    @Override
    public void writeBoolean(ByteDataBuffer stored, boolean value, long index) {
      stored.setByte((byte) (value ? 1 : 0), index);
    }
  }

  /** Drops low bits, to the nearest even. A carry into the exponent is the right answer. */
  private static int rounded(int bits, int dropped) {
    return (bits + (1 << dropped - 1) - 1 + (bits >>> dropped & 1)) >>> dropped;
  }

  /** A NaN keeps what fits of its payload, but with none left it would read as infinity. */
  private static int nonzero(int payload, int quiet) {
    return payload == 0 ? quiet : payload;
  }
}
