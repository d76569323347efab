package dev.ferrule.tests;

import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.ferrule.Callback;
import dev.ferrule.Complex;
import fixture.FixtureModule;
import fixture.Limits;
import fixture.NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak;
import fixture.Tuple3;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class ValuePropertyTest {
  @Property(seed = "1", tries = 300)
  void nestedValues(@ForAll("anything") Object value) {
    assertEquals(value, FixtureModule.echoAny(value));
    Callback echo = in -> in[0];
    assertEquals(value, call("apply_packed", echo, value));
    NoLeaks.check();
  }

  @Property(seed = "2", tries = 200)
  void typedNestedValues(
      @ForAll("nested") Map<String, List<Optional<Tuple3<Long, Double, String>>>> value) {
    assertEquals(value, FixtureModule.echoNested(value));
  }

  @Property(seed = "3", tries = 200, edgeCases = EdgeCasesMode.NONE)
  void everydayValues(
      @ForAll("settings")
          Map<String, NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak> settings,
      @ForAll Set<Integer> set,
      @ForAll long[] longs,
      @ForAll @IntRange(max = 7) int modes,
      @ForAll int milliseconds) {
    assertEquals(settings, FixtureModule.echoSettings(settings));
    assertEquals(set, FixtureModule.echoSet(set));
    assertEquals(Arrays.stream(longs).boxed().toList(), FixtureModule.echoLongs(longs));
    int bits = modes & 3 | (modes & 4) << 1;
    assertEquals(bits, FixtureModule.modeBits(FixtureModule.modeOf(bits)));
    Limits limits = Limits.builder().timeout(Duration.ofMillis(milliseconds)).build();
    assertEquals(limits, FixtureModule.echoLimits(limits));
  }

  /** Each is at an edge of what a callback's result can be without a frame. */
  @Example
  void callbackResults() {
    for (int shift = 0; shift < Long.SIZE; shift++) {
      long bit = 1L << shift;
      for (long bits : new long[] {bit, bit - 1, -bit, -bit - 1, -bit + 1}) {
        assertEquals(bits, FixtureModule.apply(x -> x, bits));
        Object real = call("apply_packed", (Callback) in -> in[0], Double.longBitsToDouble(bits));
        assertEquals(bits, Double.doubleToRawLongBits((Double) real));
      }
    }
  }

  @Provide
  Arbitrary<Map<String, NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak>> settings() {
    return Arbitraries.maps(
            strings(),
            Arbitraries.<NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak>oneOf(
                Arbitraries.just(
                    new NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfNone()),
                Arbitraries.of(true, false)
                    .map(NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfBool::new),
                Arbitraries.longs()
                    .map(NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfInt64::new),
                doubles().map(NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfFloat64::new),
                strings().map(NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfString::new),
                doubles()
                    .list()
                    .ofMaxSize(40)
                    .map(NoneOrBoolOrInt64OrFloat64OrStringOrFloat64ListOrPeak.OfFloat64List::new)))
        .ofMaxSize(5);
  }

  @Provide
  Arbitrary<Object> anything() {
    Arbitrary<Object> leaves =
        Arbitraries.<Object>oneOf(
            Arbitraries.of(true, false),
            Arbitraries.longs(),
            Arbitraries.longs().map(bits -> BigInteger.valueOf(bits & Long.MAX_VALUE).setBit(63)),
            doubles(),
            doubles().list().ofMaxSize(40).withoutEdgeCases(),
            Arbitraries.longs().list().ofMaxSize(40).withoutEdgeCases(),
            Combinators.combine(doubles(), doubles()).as(Complex::new).withoutEdgeCases(),
            Arbitraries.integers().map(micros -> Duration.ofNanos(1000L * micros)),
            strings());
    return Arbitraries.recursive(
        () -> leaves.injectNull(0.1),
        inner ->
            Arbitraries.<Object>oneOf(
                leaves, inner.list().ofMaxSize(4), Arbitraries.maps(strings(), inner).ofMaxSize(4)),
        4);
  }

  @Provide
  Arbitrary<Map<String, List<Optional<Tuple3<Long, Double, String>>>>> nested() {
    Arbitrary<Tuple3<Long, Double, String>> tuples =
        Combinators.combine(Arbitraries.longs(), doubles(), strings()).as(Tuple3::new);
    return Arbitraries.maps(strings(), tuples.optional().list().ofMaxSize(5)).ofMaxSize(5);
  }

  private static Arbitrary<Double> doubles() {
    return Arbitraries.longs().map(Double::longBitsToDouble);
  }

  private static Arbitrary<String> strings() {
    return Arbitraries.integers()
        .between(0, Character.MAX_CODE_POINT)
        .filter(point -> Character.getType(point) != Character.SURROGATE)
        .array(int[].class)
        .ofMaxSize(8)
        .map(points -> new String(points, 0, points.length));
  }
}
