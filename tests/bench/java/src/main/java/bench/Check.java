package bench;

/** Stops a benchmark whose code gives a wrong answer. */
final class Check {
  private Check() {}

  static void close(float[] expected, float[] answer) {
    equal(expected.length, answer.length);
    for (int i = 0; i < expected.length; i++) {
      if (!(Math.abs(answer[i] - expected[i]) < 1e-5)) {
        throw new AssertionError("expected " + expected[i] + ", got " + answer[i]);
      }
    }
  }

  static void equal(double expected, double... answers) {
    for (double answer : answers) {
      if (answer != expected) {
        throw new AssertionError("expected " + expected + ", got " + answer);
      }
    }
  }
}
