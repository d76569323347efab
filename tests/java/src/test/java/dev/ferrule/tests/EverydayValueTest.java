package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.ferrule.Callback;
import dev.ferrule.Complex;
import dev.ferrule.TFloat32;
import dev.ferrule.TFloat64;
import dev.ferrule.TInt64;
import dev.ferrule.TString;
import fixture.Border;
import fixture.Config;
import fixture.FixtureModule;
import fixture.Int64OrString;
import fixture.Int8OrInt64OrFloat32OrFloat64;
import fixture.Limits;
import fixture.Mode;
import fixture.NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak;
import fixture.Peak;
import fixture.StepListener;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class EverydayValueTest {
  @Test
  void convertedType() {
    assertEquals(List.of(255, 128, 0), FixtureModule.echoRgb());
    assertEquals(List.of(1, 2, 200), FixtureModule.echoRgb(new byte[] {1, 2, (byte) 200}));
    assertEquals(List.of(1L, 2L, 3L), call("echo_rgb", List.of(1, 2, 3)));
    assertEquals(
        List.of(3, 2, 1),
        FixtureModule.mapRgb(c -> List.of(c.get(2), c.get(1), c.get(0)), List.of(1, 2, 3)));
    assertArrayEquals(new double[] {0, 0, 1}, FixtureModule.echoVector3().toArray());
    assertEquals(4, FixtureModule.echoEven(4));
    error(IllegalArgumentException.class, () -> FixtureModule.echoEven(3), "value", "3 is odd");
    error(IllegalArgumentException.class, () -> FixtureModule.echoRgb(List.of(1, 2)), "of 3");
  }

  @Test
  void standardContainers() {
    assertEquals(List.of(1, 2), List.copyOf(FixtureModule.echoSet()));
    assertEquals(Set.of("a", "b"), FixtureModule.echoWords(Set.of("a", "b")));
    assertEquals(Set.of(3L, 4L), call("echo_set", Set.of(3, 4)));
    assertEquals(List.of("a", "b"), FixtureModule.echoDeque(List.of("a", "b")));
    assertEquals(List.of(1.0, 2.0, 3.0), FixtureModule.echoTriple(new double[] {1, 2, 3}));
    error(IllegalArgumentException.class, () -> FixtureModule.echoTriple(new double[2]), "of 3");
    assertEquals(Optional.of("text"), FixtureModule.echoCString("text"));
    assertEquals(List.of(5L), FixtureModule.echoAny(Set.of(5)));
  }

  @Test
  void complexNumbers() {
    Complex number = new Complex(1.5, -2);
    assertEquals(new Complex(0, 1), FixtureModule.echoComplex());
    assertEquals(List.of(number), FixtureModule.echoComplexes(List.of(number)));
    assertEquals(number, call("echo_complex", number));
    assertEquals(number, FixtureModule.echoAny(number));
    assertEquals(new Complex(3, 0), call("echo_complex", 3));
    error(IllegalArgumentException.class, () -> call("echo_doubles", List.of(number)), "item 0");
  }

  @Test
  void durations() {
    assertEquals(Duration.ofMillis(250), FixtureModule.echoMilliseconds());
    assertEquals(Duration.ofMillis(-1), FixtureModule.echoMilliseconds(Duration.ofMillis(-1)));
    assertEquals(Duration.ofNanos(-1), FixtureModule.echoSeconds(Duration.ofNanos(-1)));
    assertEquals(Duration.ofMillis(1500), call("echo_seconds", 1.5));
    assertEquals(Duration.ofDays(1), FixtureModule.echoAny(Duration.ofDays(1)));
    error(ArithmeticException.class, () -> call("echo_seconds", 1e30), "Duration", "1.0E30");
    error(IllegalArgumentException.class, () -> call("add", Duration.ZERO, 1), "duration");
  }

  @Test
  void variants() {
    assertEquals(
        new NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfInt64(7),
        FixtureModule.echoSetting());
    Map<String, NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak> settings =
        Map.of(
            "none", new NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfNone(),
            "list",
                new NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfFloat64List(
                    List.of(0.5)),
            "peak",
                new NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfPeak(new Peak(1, 2)));
    assertEquals(settings, FixtureModule.echoSettings(settings));

    // The narrower alternatives would hold these too.
    assertEquals(
        new Int8OrInt64OrFloat32OrFloat64.OfInt64(1),
        FixtureModule.echoWidths(new Int8OrInt64OrFloat32OrFloat64.OfInt64(1)));
    assertEquals(3L, call("width_index", new Int8OrInt64OrFloat32OrFloat64.OfFloat64(0.5)));
    assertEquals(0L, call("width_index", 1));
    assertEquals(1L, call("width_index", 1000));
    assertEquals("text", call("echo_setting", "text"));
    assertNull(call("echo_setting", (Object) null));
    error(IllegalArgumentException.class, () -> call("echo_widths", "text"), "int8", "string");
  }

  @Test
  void flags() {
    assertEquals(EnumSet.of(Mode.READ, Mode.EXECUTE), FixtureModule.echoMode());
    assertEquals(3, FixtureModule.modeBits(EnumSet.of(Mode.READ, Mode.WRITE)));
    assertEquals(11, FixtureModule.modeBits(Set.of(Mode.READ_WRITE, Mode.EXECUTE, Mode.NONE)));
    assertEquals(EnumSet.of(Mode.READ, Mode.WRITE), FixtureModule.modeOf(3));
    assertEquals(Set.of(), FixtureModule.echoMode(Set.of()));
    assertEquals(Set.of("read", "execute"), call("echo_mode", 9));
    assertEquals(2L, call("mode_bits", Mode.WRITE));
    assertEquals(9L, call("mode_bits", List.of("read", Mode.EXECUTE)));
    error(IllegalArgumentException.class, () -> FixtureModule.modeOf(5), "bit 2");
    error(IllegalArgumentException.class, () -> call("mode_bits", Set.of("reed")), "reed");
  }

  @Test
  void options() {
    Config usual = Config.builder().build();
    assertEquals(100, usual.maxSteps());
    assertEquals(Border.MIRROR, usual.border());
    assertEquals(EnumSet.of(Mode.READ), usual.mode());
    assertEquals(Optional.empty(), usual.seed());
    assertEquals(new Int64OrString.OfString("auto"), usual.threads());
    assertEquals("Limits[depth=8, timeout=PT1.5S]", usual.limits().toString());
    assertEquals(Optional.empty(), usual.scale());
    usual.gravity().close();
    assertEquals(-9.8, usual.gravity().getDouble(2));

    Config chosen =
        usual.toBuilder().maxSteps(3).seed(5L).threads(new Int64OrString.OfInt64(2)).build();
    assertEquals(100, usual.maxSteps());
    assertEquals(6, FixtureModule.scaledSteps(chosen));
    assertEquals(-3, FixtureModule.scaledSteps(chosen.toBuilder().scale(x -> -x).build()));
    Config arrived = FixtureModule.echoConfig(chosen);
    assertEquals(Optional.of(5L), arrived.seed());
    assertEquals(chosen.threads(), arrived.threads());
    assertEquals(8, arrived.scale().orElseThrow().applyAsDouble(4));
    assertEquals(arrived, arrived.toBuilder().build());
    assertEquals(2, FixtureModule.scaledSteps(arrived.toBuilder().maxSteps(1).build()));

    Limits limits = Limits.builder().depth(4).build();
    assertEquals(Limits.builder().build(), limits);
    assertEquals(limits.hashCode(), FixtureModule.echoLimits(limits).hashCode());
    assertNotEquals(limits, FixtureModule.echoLimits());
    assertEquals(
        Map.of("depth", 4L, "timeout", Duration.ofMillis(1500)), call("echo_limits", limits));
    assertEquals(14.0, call("scaled_steps", Map.of("max_steps", 7)));
    error(IllegalArgumentException.class, () -> call("echo_limits", Map.of("dept", 1)), "'dept'");
    Config nameless = Config.builder().name(null).build();
    error(IllegalArgumentException.class, () -> FixtureModule.echoConfig(nameless), "'name'");
  }

  @Test
  void numberLists() {
    for (int size : new int[] {0, 3, 1000}) {
      double[] reals = new Random(size).doubles(size).toArray();
      List<Double> boxed = Arrays.stream(reals).boxed().toList();
      assertEquals(boxed, FixtureModule.echoDoubles(reals));
      assertEquals(boxed, FixtureModule.echoDoubles(boxed));
      assertEquals(boxed, FixtureModule.echoAny(reals));
      assertEquals(
          List.of(boxed, boxed), call("echo_rows", (Object) new double[][] {reals, reals}));
    }
    assertEquals(List.of(0.1f), FixtureModule.echoFloats(new float[] {0.1f}));
    assertEquals(List.of(Long.MIN_VALUE), FixtureModule.echoLongs(new long[] {Long.MIN_VALUE}));
    assertEquals(List.of(255), FixtureModule.echoOctets(new byte[] {-1}));
    assertEquals(List.of(-1L, 2L), call("echo_longs", (Object) new short[] {-1, 2}));

    List<Object> mixed = new ArrayList<>(LongStream.range(0, 300).boxed().toList());
    error(ArithmeticException.class, () -> call("echo_octets", mixed), "item 256");
    mixed.set(299, 0.5);
    assertEquals(mixed, FixtureModule.echoAny(mixed));
    error(IllegalArgumentException.class, () -> call("echo_longs", mixed), "item 299");
    error(IllegalArgumentException.class, () -> FixtureModule.echoLongs((long[]) null), "value");
  }

  @Test
  void arrayForList() {
    TFloat64 matrix = TFloat64.copyOf(new double[] {1, 2, 3, 4}, 2, 2);
    assertEquals(List.of(1.0, 2.0), call("echo_doubles", matrix.get(0)));
    assertEquals(List.of(1.0, 3.0), call("echo_doubles", matrix.transpose().get(0)));
    assertEquals(3L, call("add", TInt64.scalarOf(1), 2));
    error(IllegalArgumentException.class, () -> call("echo_doubles", matrix), "value");
  }

  @Test
  void primitiveArrayForAView() {
    assertEquals(6, FixtureModule.sum(new float[] {1, 2, 3}));
    assertEquals(0, FixtureModule.sumInt64(new long[0]));
    assertEquals(200, FixtureModule.lastByte(new byte[] {1, (byte) 200}));
    assertEquals("float32 vector", FixtureModule.which(new float[1]));
    assertEquals("float64 vector", FixtureModule.which(new double[1]));

    float[] values = {1, 2};
    FixtureModule.addInto(values, new float[] {10, 20}, values);
    assertArrayEquals(new float[] {11, 22}, values);
    error(
        IllegalArgumentException.class,
        () -> FixtureModule.addInto(values, new float[3], values),
        "'b'");
    assertArrayEquals(new float[] {11, 22}, values);

    FixtureModule.keep(values);
    values[0] = 0;
    assertEquals(33, FixtureModule.keptSum());
    FixtureModule.dropKept();
    assertEquals(-1, FixtureModule.optionalSize(null));
  }

  @Test
  void flatArrayWithAShape() {
    TFloat32 matrix = TFloat32.copyOf(new float[] {0, 1, 2, 3, 4, 5}, 2, 3);
    assertEquals(TFloat32.copyOf(new float[][] {{0, 1, 2}, {3, 4, 5}}), matrix);
    assertEquals("b", TString.copyOf(new String[] {"a", "b"}, 2, 1).getObject(1, 0));
    error(IllegalArgumentException.class, () -> TFloat32.copyOf(new float[5], 2, 3), "[2, 3]", "5");
  }

  @Test
  void columnMajorArray() {
    TFloat64 rows = TFloat64.copyOf(new double[] {1, 2, 3, 4, 5, 6}, 3, 2);
    assertEquals(List.of(9.0, 12.0), FixtureModule.columnSums(rows));
    error(IllegalArgumentException.class, () -> FixtureModule.numberColumns(rows), "column");
    TFloat64 columns = TFloat64.ofShape(2, 3).transpose();
    FixtureModule.numberColumns(columns);
    assertArrayEquals(new double[] {0, 3, 1, 4, 2, 5}, columns.toArray());
    assertEquals(List.of(3.0, 12.0), call("column_sums", columns));
  }

  @Test
  void namedCallback() {
    StepListener listener = (int step, double loss) -> loss > 0.3;
    assertEquals(3, FixtureModule.train(10, listener));
    assertEquals(2L, call("train", 10, (Callback) in -> (Long) in[0] < 2));
  }

  @Test
  void paths() {
    assertEquals("b.txt", FixtureModule.fileName(Path.of("a", "b.txt")));
    assertEquals("b.txt", FixtureModule.fileName("a/b.txt"));
    assertEquals("a/é", FixtureModule.joinPaths(Path.of("a"), Path.of("é")));
    assertEquals("a", FixtureModule.joinPaths(Path.of("a"), null));
    assertEquals("b", call("file_name", Path.of("a", "b")));
    Path foreign = Path.of(java.net.URI.create("jrt:/java.base"));
    error(IllegalArgumentException.class, () -> FixtureModule.fileName(foreign), "file system");
  }
}
