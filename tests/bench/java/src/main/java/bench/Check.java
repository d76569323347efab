package bench;

/** Stops a benchmark whose code gives a wrong answer. */
final class Check {
  private Check() {}

  static void equal(double expected, double... answers) {
    for (double answer : answers) {
      if (answer != expected) {
        throw new AssertionError("expected " + expected + ", got " + answer);
      }
    }
  }
}
