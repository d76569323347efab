package dev.ferrule.tests.arrays;

import static org.junit.jupiter.api.Assertions.assertThrowsExactly;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

/** Checks that a refusal names its cause. */
final class Refusals {
  private Refusals() {}

  static void assertRefused(Class<? extends Throwable> type, String cause, Executable action) {
    String message = assertThrowsExactly(type, action).getMessage();
    assertTrue(message.contains(cause), () -> "\"" + message + "\" lacks \"" + cause + "\"");
  }

  static void assertIllegal(String cause, Executable action) {
    assertRefused(IllegalArgumentException.class, cause, action);
  }

  static void assertOutOfBounds(String cause, Executable action) {
    assertRefused(IndexOutOfBoundsException.class, cause, action);
  }

  static void assertReadOnly(Executable action) {
    assertRefused(UnsupportedOperationException.class, "read-only", action);
  }

  static void assertClosed(Executable action) {
    assertRefused(IllegalStateException.class, "closed", action);
  }
}
