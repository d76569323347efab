package bench;

import calls.CallsModule;
import com.sun.jna.Memory;
import dev.ferrule.TFloat32;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import proxies.Floats;
import proxies.Proxies;

/** Passes three arrays of 1 KB, of which native code touches one element each. */
@State(Scope.Thread)
public class ThreeArrays {
  static final int LENGTH = 256;

  final TFloat32 tensorA = tensor(LENGTH, 40);
  final TFloat32 tensorB = tensor(LENGTH, 2);
  final TFloat32 tensorOut = tensor(LENGTH, 0);
  final ByteBuffer[] buffers = {buffer(40), buffer(2), buffer(0)};
  final long addressA = Handwritten.address(buffers[0]);
  final long addressB = Handwritten.address(buffers[1]);
  final long addressOut = Handwritten.address(buffers[2]);
  final Floats proxyA = new Floats(LENGTH);
  final Floats proxyB = new Floats(LENGTH);
  final Floats proxyOut = new Floats(LENGTH);
  final Memory memoryA = new Memory(Float.BYTES * LENGTH);
  final Memory memoryB = new Memory(Float.BYTES * LENGTH);
  final Memory memoryOut = new Memory(Float.BYTES * LENGTH);

  static TFloat32 tensor(long length, float first) {
    TFloat32 tensor = TFloat32.ofShape(length);
    tensor.setFloat(first, 0);
    return tensor;
  }

  static ByteBuffer buffer(float first) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(Float.BYTES * LENGTH);
    return buffer.order(ByteOrder.nativeOrder()).putFloat(0, first);
  }

  @Setup
  public void check() {
    proxyA.set(0, 40);
    proxyB.set(0, 2);
    memoryA.setFloat(0, 40);
    memoryB.setFloat(0, 2);
    ferrule();
    jni();
    swig();
    jna();
    Check.equal(
        42, tensorOut.getFloat(0), buffers[2].getFloat(0), proxyOut.get(0), memoryOut.getFloat(0));
  }

  @Benchmark
  public void ferrule() {
    CallsModule.addFirst(tensorA, tensorB, tensorOut);
  }

  @Benchmark
  public void jni() {
    Handwritten.addFirst(addressA, addressB, addressOut);
  }

  @Benchmark
  public void swig() {
    Proxies.add_first_floats(proxyA, proxyB, proxyOut);
  }

  @Benchmark
  public void jna() {
    Jna.add_first(memoryA, memoryB, memoryOut);
  }
}
