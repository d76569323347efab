package bench;

import calls.CallsModule;
import dev.ferrule.TFloat32;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Threads;

/** As {@link ThreeArrays}, on two threads that read one array and each write their own. */
@State(Scope.Thread)
@Threads(2)
public class SharedArrays {
  private static final TFloat32 TENSOR = ThreeArrays.tensor(ThreeArrays.LENGTH, 21);
  private static final ByteBuffer BUFFER = ThreeArrays.buffer(21);
  private static final long ADDRESS = Handwritten.address(BUFFER);

  final TFloat32 tensorOut = ThreeArrays.tensor(ThreeArrays.LENGTH, 0);
  final ByteBuffer bufferOut = ThreeArrays.buffer(0);
  final long addressOut = Handwritten.address(bufferOut);

  @Setup
  public void check() {
    ferrule();
    jni();
    Check.equal(42, tensorOut.getFloat(0), bufferOut.getFloat(0));
  }

  @Benchmark
  public void ferrule() {
    CallsModule.addFirst(TENSOR, TENSOR, tensorOut);
  }

  @Benchmark
  public void jni() {
    Handwritten.addFirst(ADDRESS, ADDRESS, addressOut);
  }
}
