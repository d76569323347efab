package arrays;

import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Indices;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;

/** An array of one library. Each fork uses one kind, so these calls are inlined away. */
interface Subject {
  /** The strided views of an image of shape [height, width, channels] that are copied. */
  enum View {
    FLIPPED,
    EVERY_OTHER,
    CHANNEL,
    CROPPED
  }

  static Subject allocate(String kind, long... shape) {
    int size = (int) Shape.of(shape).size();
    return switch (kind) {
      case "heap" -> new Ours(Float32Array.ofShape(shape));
      case "tensor" -> new Ours(TFloat32.ofShape(shape));
      case "tensor-as-array" -> new Ours(TFloat32.ofShape(shape).asArray());
      case "tensorflow-raw" -> Theirs.over(DataBuffers.ofFloats(size), shape);
      case "tensorflow-nio" -> Theirs.over(DataBuffers.of(FloatBuffer.allocate(size)), shape);
      case "tensorflow-direct" -> {
        ByteBuffer bytes = ByteBuffer.allocateDirect(size * Float.BYTES);
        FloatBuffer floats = bytes.order(ByteOrder.nativeOrder()).asFloatBuffer();
        yield Theirs.over(DataBuffers.of(floats), shape);
      }
      default -> throw new IllegalArgumentException("no subject is called " + kind);
    };
  }

  long[] shape();

  float get(long i, long j, long k);

  void set(float value, long i, long j, long k);

  Subject view(View view);

  void copyTo(Subject target);

  /** Ferrule's array. */
  record Ours(Float32Array array) implements Subject {
    @Override
    public long[] shape() {
      return array.shape().toArray();
    }

    @Override
    public float get(long i, long j, long k) {
      return array.getFloat(i, j, k);
    }

    @Override
    public void set(float value, long i, long j, long k) {
      array.setFloat(value, i, j, k);
    }

    @Override
    public Subject view(View view) {
      Index all = Indices.all();
      Index middle = Indices.range(64, 192);
      return new Ours(
          switch (view) {
            case FLIPPED -> array.slice(all, Indices.flip(), all);
            case EVERY_OTHER -> array.slice(Indices.even(), Indices.even(), all);
            case CHANNEL -> array.slice(all, all, Indices.range(1, 2));
            case CROPPED -> array.slice(middle, middle, all);
          });
    }

    @Override
    public void copyTo(Subject target) {
      array.copyTo(((Ours) target).array);
    }
  }

  /** The array of org.tensorflow:ndarray. */
  record Theirs(FloatNdArray array) implements Subject {
    static Theirs over(FloatDataBuffer buffer, long[] shape) {
      return new Theirs(NdArrays.wrap(Shape.of(shape), buffer));
    }

    @Override
    public long[] shape() {
      return array.shape().asArray();
    }

    @Override
    public float get(long i, long j, long k) {
      return array.getFloat(i, j, k);
    }

    @Override
    public void set(float value, long i, long j, long k) {
      array.setFloat(value, i, j, k);
    }

    @Override
    public Subject view(View view) {
      var all = org.tensorflow.ndarray.index.Indices.all();
      var flip = org.tensorflow.ndarray.index.Indices.flip();
      var even = org.tensorflow.ndarray.index.Indices.even();
      var second = org.tensorflow.ndarray.index.Indices.range(1, 2);
      var middle = org.tensorflow.ndarray.index.Indices.range(64, 192);
      return new Theirs(
          switch (view) {
            case FLIPPED -> array.slice(all, flip, all);
            case EVERY_OTHER -> array.slice(even, even, all);
            case CHANNEL -> array.slice(all, all, second);
            case CROPPED -> array.slice(middle, middle, all);
          });
    }

    @Override
    public void copyTo(Subject target) {
      array.copyTo(((Theirs) target).array);
    }
  }
}
