package dev.ferrule.internal.array;

import dev.ferrule.Complex;
import dev.ferrule.DType;
import dev.ferrule.ndarray.ByteDataBuffer;
import dev.ferrule.ndarray.DataBuffer;
import dev.ferrule.ndarray.DataLayout;
import dev.ferrule.ndarray.DataLayouts;
import dev.ferrule.ndarray.DoubleDataBuffer;
import dev.ferrule.ndarray.FloatDataBuffer;
import dev.ferrule.ndarray.IntDataBuffer;
import dev.ferrule.ndarray.LongDataBuffer;
import dev.ferrule.ndarray.ShortDataBuffer;
import java.nio.ByteBuffer;
import java.util.function.DoubleFunction;
import java.util.function.Function;

/** The dtypes that have a class of their own, and how each reads native memory. */
public enum ArrayKind {
  BOOL(DType.BOOL, bytes -> DataLayouts.BOOL.applyTo(ByteDataBuffer.wrapBytes(bytes))),
  INT8(DType.INT8, ByteDataBuffer::wrapBytes),
  INT16(DType.INT16, ShortDataBuffer::wrapBytes),
  INT32(DType.INT32, IntDataBuffer::wrapBytes),
  INT64(DType.INT64, LongDataBuffer::wrapBytes),
  UINT8(DType.UINT8, ByteDataBuffer::wrapBytes),
  UINT16(DType.UINT16, ShortDataBuffer::wrapBytes),
  UINT32(DType.UINT32, IntDataBuffer::wrapBytes),
  UINT64(DType.UINT64, LongDataBuffer::wrapBytes),
  FLOAT16(DType.FLOAT16, bytes -> DataLayouts.FLOAT16.applyTo(ShortDataBuffer.wrapBytes(bytes))),
  BFLOAT16(DType.BFLOAT16, bytes -> DataLayouts.BFLOAT16.applyTo(ShortDataBuffer.wrapBytes(bytes))),
  FLOAT32(DType.FLOAT32, FloatDataBuffer::wrapBytes),
  FLOAT64(DType.FLOAT64, DoubleDataBuffer::wrapBytes),
  COMPLEX64(
      DType.COMPLEX64,
      bytes -> new Pairs<>(part -> (float) part).applyTo(FloatDataBuffer.wrapBytes(bytes))),
  COMPLEX128(
      DType.COMPLEX128,
      bytes -> new Pairs<>(part -> part).applyTo(DoubleDataBuffer.wrapBytes(bytes))),
  /** Only the runtime may touch the memory of strings. */
  STRING(DType.STRING, null),
  OPAQUE(null, null);

  private static final ArrayKind[] ALL = values();

  public final DType dtype;
  final Function<ByteBuffer[], DataBuffer<?>> reader;

  ArrayKind(DType dtype, Function<ByteBuffer[], DataBuffer<?>> reader) {
    this.dtype = dtype;
    this.reader = reader;
  }

  static ArrayKind of(DType dtype) {
    for (ArrayKind kind : ALL) {
      if (kind != OPAQUE && DTypes.pack(kind.dtype) == DTypes.pack(dtype)) {
        return kind;
      }
    }
    return OPAQUE;
  }

  /** Complex numbers, stored as a real and an imaginary part. */
  private record Pairs<N extends Number>(DoubleFunction<N> narrow)
      implements DataLayout<DataBuffer<N>, Complex> {
    @Override
    public Complex readObject(DataBuffer<N> stored, long index) {
      return new Complex(
          stored.getObject(index).doubleValue(), stored.getObject(index + 1).doubleValue());
    }

    @Override
    public void writeObject(DataBuffer<N> stored, Complex value, long index) {
      stored.setObject(narrow.apply(value.real()), index);
      stored.setObject(narrow.apply(value.imaginary()), index + 1);
    }

    @Override
    public int width() {
      return 2;
    }
  }
}
