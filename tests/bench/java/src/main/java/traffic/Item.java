package traffic;

import java.util.Iterator;
import java.util.stream.LongStream;
import longcalls.LongcallsModule;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Pulls the next of the natural numbers. */
@State(Scope.Thread)
public class Item {
  Iterator<Long> ours = LongcallsModule.naturals().iterator();
  Iterator<Long> own = LongStream.iterate(0, x -> x + 1).iterator();

  @Setup
  public void check() {
    for (long i = 0; i < 3; i++) {
      if (ferrule() != i || generator() != i) {
        throw new AssertionError();
      }
    }
  }

  @Benchmark
  public long ferrule() {
    return ours.next();
  }

  @Benchmark
  public long generator() {
    return own.next();
  }
}
