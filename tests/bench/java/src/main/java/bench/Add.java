package bench;

import calls.CallsModule;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import proxies.Proxies;

/** Adds two integers. */
@State(Scope.Thread)
public class Add {
  long a = 40;
  long b = 2;

  @Setup
  public void check() {
    Check.equal(42, ferrule(), jni(), swig(), jna());
  }

  @Benchmark
  public long ferrule() {
    return CallsModule.add(a, b);
  }

  @Benchmark
  public long jni() {
    return Handwritten.add(a, b);
  }

  @Benchmark
  public long swig() {
    return Proxies.add(a, b);
  }

  @Benchmark
  public long jna() {
    return Jna.add(a, b);
  }
}
