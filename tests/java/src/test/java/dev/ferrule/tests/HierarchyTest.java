package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.ferrule.FerruleException;
import dev.ferrule.Instance;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The shapes of the wrappers from hierarchies.py, which have no library. */
class HierarchyTest {
  @Test
  void classesExtendWhatTheyCan() {
    assertEquals(tree.Limb.class, tree.Leaf.class.getSuperclass());
    assertEquals(tree.Root.class, vine.Vine.class.getSuperclass());
    assertEquals(Instance.class, vine.Bean.class.getSuperclass());
    assertEquals(Instance.class, wild.Vine.class.getSuperclass());
  }

  @Test
  void abstractMethodsAreInherited() {
    Stream<String> names =
        Stream.of(tree.Limb.class.getMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .map(Method::getName);
    assertEquals(List.of("bend", "grow", "grow", "pair"), names.sorted().toList());
  }

  @Test
  void exceptionsExtendTheUsualOnes() {
    assertInstanceOf(ArithmeticException.class, new tree.OverflowFault("x"));
    assertInstanceOf(UncheckedIOException.class, new tree.NotFoundFault("x"));
    assertEquals("odd", new tree.OddFault("x").kind());
  }

  @Test
  void classWithConstantsSaysWhyItCannotBeLoaded() {
    for (int i = 0; i < 2; i++) {
      error(FerruleException.class, vine.Vine::new, "java.library.path");
    }
  }
}
