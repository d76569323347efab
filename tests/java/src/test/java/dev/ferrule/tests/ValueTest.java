package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.ferrule.TFloat32;
import dev.ferrule.TFloat64;
import dev.ferrule.TInt64;
import dev.ferrule.ndarray.Indices;
import fixture.Border;
import fixture.FixtureModule;
import fixture.Peak;
import fixture.Report;
import fixture.Tree;
import fixture.Tuple2;
import fixture.Tuple3;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class ValueTest {
  @Test
  void optionals() {
    assertEquals(Optional.of(3), FixtureModule.echoOptional(3));
    assertEquals(Optional.empty(), FixtureModule.echoOptional(null));
    assertEquals(Optional.empty(), FixtureModule.echoOptional());
    assertEquals(3L, call("echo_optional", Optional.of(3)));
    assertNull(call("echo_optional", (Object[]) null));
    assertEquals(-1, FixtureModule.optionalSize(null));
    assertEquals(2, FixtureModule.optionalSize(TFloat32.ofShape(2)));
  }

  @Test
  void lists() {
    assertEquals(List.of(), FixtureModule.echoList(List.of()));
    assertEquals(List.of(true, false), FixtureModule.echoBools(List.of(true, false)));
    assertEquals(List.of(1L, 2L), call("echo_list", new int[] {1, 2}));
    List<String> many = IntStream.range(0, 50_000).mapToObj(i -> "item " + i).toList();
    assertEquals(many, FixtureModule.echoStrings(many));
    error(IllegalArgumentException.class, () -> FixtureModule.echoList(Arrays.asList(1, null)));

    TFloat32 ramp = FixtureModule.ramp(3);
    List<TFloat32> arrays = List.of(ramp, ramp.slice(Indices.flip()));
    assertEquals(arrays, FixtureModule.echoArrays(arrays));
  }

  @Test
  void maps() {
    Map<String, Double> scores = Map.of("", 0.5, "é", Double.NaN);
    assertEquals(scores, FixtureModule.echoMap(scores));
    assertEquals(Map.of(-1L, "a"), FixtureModule.echoIntMap(Map.of(-1L, "a")));
    error(IllegalArgumentException.class, () -> call("echo_map", Map.of(1, 1.0)), "string");
  }

  @Test
  void tuples() {
    assertEquals(new Tuple3<>(1, "a", 0.5), FixtureModule.echoTuple(new Tuple3<>(1, "a", 0.5)));
    assertEquals(List.of(1L, "a", 0.5), call("echo_tuple", List.of(1, "a", 0.5)));
    error(IllegalArgumentException.class, () -> call("echo_tuple", List.of(1, "a")));
  }

  @Test
  void enums() {
    assertEquals(Border.WRAP, FixtureModule.echoBorder(Border.WRAP));
    assertEquals(Border.MIRROR, FixtureModule.echoBorder());
    assertEquals(-5, Border.WRAP.value());
    for (Object wrap : List.of(Border.WRAP, "wrap", -5)) {
      assertEquals("wrap", call("echo_border", wrap));
    }
    error(IllegalArgumentException.class, () -> call("echo_border", 7), "Border");
    error(IllegalArgumentException.class, FixtureModule::undeclaredBorder, "7");
  }

  @Test
  void records() {
    Peak peak = new Peak(3, 1.5);
    assertEquals(peak, FixtureModule.echoPeak(peak));
    assertEquals(List.of(new Peak(1, 2)), FixtureModule.findPeaks(TFloat32.vectorOf(0, 2, 1)));
    Map<String, Object> plain = Map.of("row", 3L, "height", 1.5);
    for (Object form : List.of(peak, plain, List.of(3, 1.5))) {
      assertEquals(plain, call("echo_peak", form));
    }

    Tree tree = new Tree(1, List.of(new Tree(2, List.of()), new Tree(3, List.of())));
    assertEquals(tree, FixtureModule.echoTree(tree));
    assertEquals(6, FixtureModule.treeSum(tree));
  }

  @Test
  void recordOfEveryKindOfField() {
    Report report =
        new Report(
            "title",
            0xFFFF_FFFF_FFFF_FFFEL,
            Border.WRAP,
            Optional.of(new Peak(1, 2)),
            List.of(new Peak(3, 4)),
            Map.of("a", List.of(1, 2)),
            new Tuple2<>(true, 0.1f),
            new byte[] {0, -1});
    Report echoed = FixtureModule.echoReport(report);
    assertEquals(report, echoed);
    assertEquals(report.hashCode(), echoed.hashCode());
  }

  @Test
  void overloads() {
    assertEquals(5, FixtureModule.norm(TFloat32.vectorOf(3, 4)));
    assertEquals(5, FixtureModule.norm(TFloat64.vectorOf(3, 4)));
    assertEquals("float32 vector", FixtureModule.which(TFloat32.ofShape(2)));
    assertEquals("float32 matrix", FixtureModule.which(TFloat32.ofShape(2, 2)));
    assertEquals("float32 vector", FixtureModule.which(TFloat32.ofShape(2, 2).get(1)));
    assertEquals("two arguments", FixtureModule.which(TFloat32.ofShape(2), 1));
    assertEquals("float64 vector", call("which", TFloat64.ofShape(2)));
    error(IllegalArgumentException.class, () -> call("which", TInt64.ofShape(2)), "which");
  }

  @Test
  void nestingIsLimited() {
    Object deep = 1L;
    for (int i = 0; i < 64; i++) {
      deep = List.of(deep);
    }
    assertEquals(deep, FixtureModule.echoAny(deep));
    List<Object> deeper = List.of(deep);
    error(IllegalArgumentException.class, () -> FixtureModule.echoAny(deeper), "64");

    List<Object> list = new ArrayList<>();
    list.add(Optional.of(list));
    error(IllegalArgumentException.class, () -> FixtureModule.echoAny(list), "contains itself");
    Tree tree = new Tree(0, new ArrayList<>());
    tree.children().add(tree);
    error(IllegalArgumentException.class, () -> FixtureModule.treeSum(tree), "contains itself");
  }
}
