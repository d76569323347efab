package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.from;
import static dev.ferrule.ndarray.Indices.range;
import static dev.ferrule.ndarray.Indices.step;
import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.TInt64;
import dev.ferrule.TUInt8;
import dev.ferrule.ndarray.ByteDataBuffer;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.UInt8Array;
import dev.ferrule.tests.Child;
import fixture.FixtureModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays beyond 32-bit indices, and memory that only the collector can free. */
class LargeArrayTest extends ScopedTest {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;

  /** This touches only a few pages. */
  @Test
  void pastTwoGibibytes() {
    TUInt8 bytes = TUInt8.ofShape(2 * GIB + 8);
    bytes.setInt(7, 2 * GIB + 7);
    assertEquals(7, FixtureModule.lastByte(bytes));
    bytes.slice(range(GIB - 1, GIB + 2)).write(new byte[] {1, 2, 3});
    assertEquals(3, FixtureModule.lastByte(bytes.slice(range(0, GIB + 2))));
    assertArrayEquals(new byte[] {0, 2, 0}, bytes.slice(step(GIB)).toArray());
    assertEquals(7, bytes.data().getByte(2 * GIB + 7));
    assertEquals(7, bytes.slice(from(2 * GIB)).asByteBuffer().get(7));
    assertIllegal("too many", bytes::asByteBuffer);
    assertIllegal("too many", bytes::toArray);
  }

  @Test
  @Tag("full")
  void threeGibibytesAreWrittenInJavaAndReadInCpp() {
    long count = 3 * GIB / Long.BYTES;
    TInt64 array = TInt64.ofShape(count);
    long next = 0;
    long[] values = new long[3 << 16]; // So that rows straddle each gibibyte.
    for (TInt64 row : array.reshape(-1, values.length).elements(1)) {
      long first = next;
      Arrays.setAll(values, i -> first + i);
      row.write(values);
      next += values.length;
    }
    assertEquals(count * (count - 1) / 2, FixtureModule.sumInt64(array));
    assertEquals(count - 1, array.slice(flip()).getLong(0));
  }

  @Test
  @Tag("full")
  void plainArraysPassTwoGibibytes() throws Exception {
    assertEquals("7", Child.java(Plain.class, "-Xmx3g", "-XX:MaxDirectMemorySize=3g").output());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5000})
  @Tag("full")
  void thirtyGigabytesOfDroppedArraysAreReclaimed(int accesses) throws Exception {
    String peak =
        Child.java(Dropping.class, "-Daccesses=" + accesses).output(0, Duration.ofMinutes(10));
    assertTrue(Long.parseLong(peak) < 1_000_000_000, peak);
  }

  @Test
  void allocateWriteAndCloseUnderZgc() throws Exception {
    String peak = Child.java(Closing.class, "-XX:+UseZGC", "-Xmx256m").output();
    assertTrue(Long.parseLong(peak.lines().reduce("", (line, next) -> next)) < GIB, peak);
  }

  /** Carries a byte from the heap through direct memory to C++. */
  static final class Plain {
    public static void main(String[] arguments) {
      Shape shape = Shape.of(2 * GIB + 8);
      UInt8Array heap = UInt8Array.ofShape(shape);
      heap.setInt(7, 2 * GIB + 7);
      UInt8Array direct = UInt8Array.wrap(ByteDataBuffer.allocateDirect(shape.size()), shape);
      direct.set(heap);
      System.out.println(FixtureModule.lastByte(direct));
    }
  }

  /** Fills 30 GiB of tensors and closes none, then prints its peak of resident bytes. */
  static final class Dropping {
    public static void main(String[] arguments) throws IOException {
      byte[] ones = new byte[(int) (16 * MIB)];
      Arrays.fill(ones, (byte) 1);
      int accesses = Integer.getInteger("accesses");
      for (long total = 0; total < 30 * GIB; total += ones.length) {
        TUInt8 array = TUInt8.vectorOf(ones);
        for (int i = 0; i < accesses; i++) {
          array.setInt(2, i);
        }
      }
      List<String> status = Files.readAllLines(Path.of("/proc/self/status"));
      String peak =
          status.stream().filter(line -> line.startsWith("VmHWM")).findFirst().orElseThrow();
      System.out.println(1024 * Long.parseLong(peak.replaceAll("\\D", "")));
    }
  }

  /** Closes 8 GiB of tensors, lightly and heavily used, then prints its peak of live bytes. */
  static final class Closing {
    public static void main(String[] arguments) {
      long peak = 0;
      for (int round = 0; round < 128; round++) {
        try (TUInt8 array = TUInt8.ofShape(64 * MIB)) {
          for (int i = round % 2 * 5000; i >= 0; i--) {
            array.setInt(1, i);
          }
          peak = Math.max(peak, Ferrule.live().bytes());
        }
      }
      System.out.println(peak);
    }
  }
}
