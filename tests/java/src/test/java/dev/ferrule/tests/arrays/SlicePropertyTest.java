package dev.ferrule.tests.arrays;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.ferrule.Scope;
import dev.ferrule.ndarray.Float32Array;
import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.ndarray.Shape;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Replays random chains of views, whose format tests/oracles/slices.py describes. */
class SlicePropertyTest {
  private static final int SEED = Integer.getInteger("ferrule.seed", 4);
  private static final int COUNT = Integer.getInteger("ferrule.cases", 1500);

  private static List<String> cases;

  @BeforeAll
  static void askNumPy() throws Exception {
    cases = Python.run(Python.oracle("slices.py").toString(), "" + SEED, "" + COUNT, "--picks");
    assertEquals(COUNT, cases.size());
  }

  @ParameterizedTest
  @EnumSource(names = {"HEAP", "NATIVE", "PIECES", "TENSOR"})
  void slicesAgreeWithNumpy(Storage storage) {
    for (String line : cases) {
      Scope scope = Scope.open();
      try (scope) {
        replay(storage, line);
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError(line, e);
      }
    }
  }

  private static void replay(Storage storage, String line) {
    String[] fields = line.split("\\|", -1);
    Float32Array source = storage.ramp(numbers(fields[0]));
    String[] steps = fields[1].split(";");
    Float32Array before = source;
    for (int i = 0; i < steps.length - 1; i++) {
      before = apply(before, steps[i]);
    }
    Float32Array last = before;
    String step = steps[steps.length - 1];
    switch (fields[2]) {
      case "IndexError" -> assertThrows(IndexOutOfBoundsException.class, () -> apply(last, step));
      case "ValueError" -> assertThrows(IllegalArgumentException.class, () -> apply(last, step));
      default -> check(storage, source, apply(last, step), numbers(fields[2]), numbers(fields[3]));
    }
  }

  private static void check(
      Storage storage, Float32Array source, Float32Array view, long[] shape, long[] positions) {
    assertEquals(Shape.of(shape), view.shape());
    float[] expected = new float[positions.length];
    int next = 0;
    for (long[] at : view.shape().coordinates()) {
      expected[next] = positions[next];
      assertEquals(expected[next++], view.getFloat(at));
    }
    assertArrayEquals(expected, view.toArray());
    assertArrayEquals(expected, view.copy().toArray());

    // A write through the view changes those positions of the source, and no others.
    float[] written = source.toArray();
    for (int i = 0; i < positions.length; i++) {
      expected[i] = -1 - positions[i];
      written[(int) positions[i]] = expected[i];
    }
    Float32Array values = storage.array(shape);
    values.write(expected);
    view.set(values);
    assertArrayEquals(written, source.toArray());
  }

  private static Float32Array apply(Float32Array array, String step) {
    List<String> words = List.of(step.split(" "));
    List<String> operands = words.subList(1, words.size());
    return switch (words.get(0)) {
      case "slice" ->
          array.slice(operands.stream().map(SlicePropertyTest::index).toArray(Index[]::new));
      case "transpose" -> array.transpose(operands.stream().mapToInt(Integer::parseInt).toArray());
      case "reshape" -> array.reshape(operands.stream().mapToLong(Long::parseLong).toArray());
      default -> throw new AssertionError(step);
    };
  }

  private static Index index(String word) {
    if (word.equals("...")) {
      return Indices.ellipsis();
    } else if (word.equals("None")) {
      return Indices.newAxis();
    } else if (word.startsWith("[")) {
      return Indices.pick(numbers(word.substring(1, word.length() - 1)));
    } else if (!word.contains(":")) {
      return Indices.at(Long.parseLong(word));
    }
    String[] parts = word.split(":", -1);
    long step = parts.length > 2 ? Long.parseLong(parts[2]) : 1;
    long first = step > 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    return Indices.range(
        parts[0].isEmpty() ? first : Long.parseLong(parts[0]),
        parts[1].isEmpty() ? ~first : Long.parseLong(parts[1]),
        step);
  }

  private static long[] numbers(String text) {
    return text.isEmpty()
        ? new long[0]
        : Arrays.stream(text.split(",")).mapToLong(Long::parseLong).toArray();
  }
}
