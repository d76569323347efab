package dev.ferrule.tests;

import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.ferrule.Callback;
import fixture.FixtureModule;
import fixture.Tuple3;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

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

  @Provide
  Arbitrary<Object> anything() {
    Arbitrary<Object> leaves =
        Arbitraries.<Object>oneOf(
            Arbitraries.of(true, false),
            Arbitraries.longs(),
            Arbitraries.longs().map(bits -> BigInteger.valueOf(bits & Long.MAX_VALUE).setBit(63)),
            doubles(),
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
