package dev.ferrule;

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
enum ArrayKind {
  BOOL(DType.BOOL, TBool::new, bytes -> DataLayouts.BOOL.applyTo(ByteDataBuffer.wrapBytes(bytes))),
  INT8(DType.INT8, TInt8::new, ByteDataBuffer::wrapBytes),
  INT16(DType.INT16, TInt16::new, ShortDataBuffer::wrapBytes),
  INT32(DType.INT32, TInt32::new, IntDataBuffer::wrapBytes),
  INT64(DType.INT64, TInt64::new, LongDataBuffer::wrapBytes),
  UINT8(DType.UINT8, TUInt8::new, ByteDataBuffer::wrapBytes),
  UINT16(DType.UINT16, TUInt16::new, ShortDataBuffer::wrapBytes),
  UINT32(DType.UINT32, TUInt32::new, IntDataBuffer::wrapBytes),
  UINT64(DType.UINT64, TUInt64::new, LongDataBuffer::wrapBytes),
  FLOAT16(
      DType.FLOAT16,
      TFloat16::new,
      bytes -> DataLayouts.FLOAT16.applyTo(ShortDataBuffer.wrapBytes(bytes))),
  BFLOAT16(
      DType.BFLOAT16,
      TBFloat16::new,
      bytes -> DataLayouts.BFLOAT16.applyTo(ShortDataBuffer.wrapBytes(bytes))),
  FLOAT32(DType.FLOAT32, TFloat32::new, FloatDataBuffer::wrapBytes),
  FLOAT64(DType.FLOAT64, TFloat64::new, DoubleDataBuffer::wrapBytes),
  COMPLEX64(
      DType.COMPLEX64,
      TComplex64::new,
      bytes -> new Pairs<>(part -> (float) part).applyTo(FloatDataBuffer.wrapBytes(bytes))),
  COMPLEX128(
      DType.COMPLEX128,
      TComplex128::new,
      bytes -> new Pairs<>(part -> part).applyTo(DoubleDataBuffer.wrapBytes(bytes))),
  /** Only the runtime may touch the memory of strings. */
  STRING(DType.STRING, TString::new, null),
  OPAQUE(null, TOpaque::new, null);

  private static final ArrayKind[] ALL = values();

  final DType dtype;
  final Function<ArrayView, NDArray> wrapper;
  final Function<ByteBuffer[], DataBuffer<?>> reader;

  ArrayKind(
      DType dtype,
      Function<ArrayView, NDArray> wrapper,
      Function<ByteBuffer[], DataBuffer<?>> reader) {
    this.dtype = dtype;
    this.wrapper = wrapper;
    this.reader = reader;
  }

  static ArrayKind of(DType dtype) {
    for (ArrayKind kind : ALL) {
      if (kind != OPAQUE && kind.dtype.pack() == dtype.pack()) {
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
