package dev.ferrule.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.ferrule.Ferrule;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test after which a native object is alive, once the collector has had its turn. */
public final class NoLeaks implements AfterEachCallback {
  /** Nothing alive. */
  public static final Ferrule.Live NOTHING = new Ferrule.Live(0, 0);

  /** A leak that has failed one test does not fail all those after it. */
  private static Ferrule.Live reported = NOTHING;

  /** Makes the extension. */
  public NoLeaks() {}

  @Override
  public void afterEach(ExtensionContext context) {
    check();
  }

  /** Fails unless a collection leaves nothing alive. */
  public static void check() {
    Ferrule.Live expected = reported;
    collectUntil(() -> Ferrule.live().equals(NOTHING) || Ferrule.live().equals(expected));
    reported = Ferrule.live();
    if (!reported.equals(NOTHING)) {
      assertEquals(expected, reported);
    }
  }

  /** Collects garbage until something is true, and tells whether it came true. */
  public static boolean collectUntil(BooleanSupplier condition) {
    for (int attempt = 0; attempt < 12 && !condition.getAsBoolean(); attempt++) {
      System.gc();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1L << attempt));
    }
    return condition.getAsBoolean();
  }
}
