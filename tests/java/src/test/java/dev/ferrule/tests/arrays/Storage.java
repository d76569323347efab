package dev.ferrule.tests.arrays;

import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.DoubleDataBuffer;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.FloatDataBuffer;
import dev.ferrule.ndarray.FloatDataLayout;
import dev.ferrule.ndarray.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.function.IntFunction;

/** Every kind of memory that an array can be in. */
enum Storage {
  HEAP(FloatDataBuffer::allocate),
  PART_OF_A_JAVA_ARRAY(size -> FloatDataBuffer.wrap(new float[size + 5]).slice(3, size)),
  NIO_HEAP(size -> FloatDataBuffer.wrap(FloatBuffer.allocate(size + 2).position(2))),
  NIO_DIRECT(size -> FloatDataBuffer.wrap(direct(size).asFloatBuffer())),
  BIG_ENDIAN_BYTES(size -> FloatDataBuffer.wrapBytes(ByteBuffer.allocate(size * Float.BYTES))),
  NATIVE(FloatDataBuffer::allocateDirect),
  PIECES(Storage::pieces),
  LAYOUT(size -> new Halved().applyTo(DoubleDataBuffer.allocate(2L * size))),
  DATA_OF_A_TENSOR(size -> TFloat32.ofShape(size).data()),
  TENSOR(DATA_OF_A_TENSOR.buffers) {
    @Override
    Float32Array array(long... extents) {
      return TFloat32.ofShape(extents);
    }
  },
  TENSOR_OVER_A_BUFFER(DATA_OF_A_TENSOR.buffers) {
    @Override
    Float32Array array(long... extents) {
      Shape shape = Shape.of(extents);
      TFloat32 tensor = TFloat32.wrap(direct((int) shape.size()), shape);
      tensor.data(); // From here on, access to elements takes its unguarded path.
      return tensor;
    }
  },
  TENSOR_AS_AN_ARRAY(DATA_OF_A_TENSOR.buffers) {
    @Override
    Float32Array array(long... extents) {
      return TFloat32.ofShape(extents).asArray();
    }
  };

  private final IntFunction<FloatDataBuffer> buffers;

  Storage(IntFunction<FloatDataBuffer> buffers) {
    this.buffers = buffers;
  }

  FloatDataBuffer buffer(int size) {
    return buffers.apply(size);
  }

  Float32Array array(long... extents) {
    Shape shape = Shape.of(extents);
    return Float32Array.wrap(buffer((int) shape.size()), shape);
  }

  /** An array that holds 0, 1, 2... */
  Float32Array ramp(long... extents) {
    Float32Array array = array(extents);
    float[] values = new float[(int) array.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = i;
    }
    array.write(values);
    return array;
  }

  static ByteBuffer direct(int floats) {
    return ByteBuffer.allocateDirect(floats * Float.BYTES).order(ByteOrder.nativeOrder());
  }

  private static FloatDataBuffer pieces(int size) {
    ByteBuffer[] pieces = new ByteBuffer[size / 4 + 1];
    for (int i = 0; i < pieces.length; i++) {
      int bytes = Math.min(4, size - 4 * i) * Float.BYTES;
      pieces[i] = ByteBuffer.allocate(bytes);
    }
    return FloatDataBuffer.wrapBytes(pieces);
  }

  /** A layout of a user's own, which stores each float as two halves. */
  private static final class Halved implements FloatDataLayout<DoubleDataBuffer> {
    @Override
    public float readFloat(DoubleDataBuffer stored, long index) {
      return (float) (stored.getDouble(index) + stored.getDouble(index + 1));
    }

    @Override
    public void writeFloat(DoubleDataBuffer stored, float value, long index) {
      stored.setDouble(value / 2.0, index);
      stored.setDouble(value / 2.0, index + 1);
    }

    @Override
    public int width() {
      return 2;
    }
  }
}
