package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.ndarray.Indices;
import fixture.FixtureModule;
import fixture.Tracker;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class ScopeTest {
  @Test
  void scopeReleasesArrays() {
    Scope scope = Scope.open();
    TFloat32 made = TFloat32.ofShape(3);
    TFloat32 returned = FixtureModule.ramp(3);
    TFloat32 view = returned.slice(Indices.flip());
    for (int i = 0; i < 1000; i++) {
      FixtureModule.ramp(3).close();
    }
    try (Tracker tracker = new Tracker()) {
      scope.close();
      scope.close();
      assertEquals(0, tracker.count());
    }
    assertTrue(made.isClosed() && returned.isClosed() && view.isClosed());
    assertEquals(NoLeaks.NOTHING, Ferrule.live());
  }

  @Test
  void scopeKeepsAResult() {
    TFloat32 inherited;
    TFloat32 kept;
    try (Scope outer = Scope.open()) {
      try (Scope inner = Scope.open()) {
        inherited = inner.keep(FixtureModule.ramp(3));
        kept = inner.keep(FixtureModule.ramp(3).slice(Indices.flip()));
      }
      assertEquals(3, FixtureModule.sum(inherited));
      outer.keep(kept);
    }
    assertTrue(inherited.isClosed());
    assertEquals(2, kept.getFloat(0));
  }

  @Test
  void scopeClosesThoseLeftOpenInsideIt() {
    Scope outer = Scope.open();
    Scope inner = Scope.open();
    TFloat32 array = TFloat32.ofShape(1);
    outer.close();
    inner.close();
    assertTrue(array.isClosed());
    TFloat32 later = TFloat32.ofShape(1);
    outer.close();
    assertFalse(later.isClosed());
  }

  @Test
  void scopeBelongsToItsThread() throws Exception {
    AtomicReference<TFloat32> other = new AtomicReference<>();
    try (Scope scope = Scope.open()) {
      Expect.onThreads(
          1,
          thread -> {
            other.set(FixtureModule.ramp(3));
            error(IllegalStateException.class, scope::close, "thread");
          });
    }
    assertFalse(other.get().isClosed());
    other.get().close();
  }
}
