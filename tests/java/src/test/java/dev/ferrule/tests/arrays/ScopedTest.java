package dev.ferrule.tests.arrays;

import dev.ferrule.Scope;
import dev.ferrule.tests.NoLeaks;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** Closes the tensors that a test makes, and then checks that nothing is left. */
@ExtendWith(NoLeaks.class)
abstract class ScopedTest {
  private Scope scope;

  @BeforeEach
  void openScope() {
    scope = Scope.open();
  }

  @AfterEach
  void closeScope() {
    scope.close();
  }
}
