package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.PackedFunc;
import fixture.FixtureModule;
import fixture_peer.FixturePeerModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class ModuleTest {
  private static FerruleModule load(String name) {
    return FerruleModule.load(Fixtures.path(name));
  }

  @Test
  void moduleDescribesItself() {
    try (FerruleModule module = load("fixture_plain");
        PackedFunc sum = module.function("sum")) {
      assertEquals("fixture_plain", module.name());
      assertEquals(List.of("add", "sum"), module.functionNames());
      assertTrue(module.signature().contains("\"prototype\""));
      assertTrue(sum.signature().contains("\"values\""));
      assertEquals(
          "lookup", error(FerruleException.class, () -> module.function("ad"), "ad").kind());
      error(IllegalArgumentException.class, () -> module.function("add\0"), "NUL");
    }
  }

  @Test
  void dependencyException() throws Exception {
    assertEquals("", Child.java(Throws.class).output());
  }

  /** In a process of its own, so that the library's exception is the first that is thrown. */
  static final class Throws {
    public static void main(String[] args) {
      error(
          IllegalArgumentException.class,
          () -> FixtureModule.dependencyThrow("invalid_argument"),
          "the dependency's");
      error(IndexOutOfBoundsException.class, () -> FixtureModule.dependencyThrow("out_of_range"));
      error(OutOfMemoryError.class, () -> FixtureModule.dependencyThrow("bad_alloc"));
      error(FerruleException.class, () -> FixtureModule.dependencyThrow("integer"));
      error(FerruleException.class, () -> FixtureModule.dependencyThrow("its own"), "its own");
      assertEquals(7, FixtureModule.dependencyCode());
    }
  }

  @Test
  void twoModules() {
    assertEquals(3, FixtureModule.add(1, 2));
    assertEquals("12", FixturePeerModule.add("1", "2"));
    try (FerruleModule plain = load("fixture_plain")) {
      assertEquals(2L, plain.call("add", 1));
    }
  }

  @Test
  void missingFile() {
    UncheckedIOException thrown = error(UncheckedIOException.class, () -> load("nil"), "libnil");
    assertInstanceOf(NoSuchFileException.class, thrown.getCause());
  }

  @Test
  void notAModule(@TempDir Path folder) throws IOException {
    error(FerruleException.class, () -> load("fixture_no_module"), "Ferrule module");
    Path text = Files.writeString(folder.resolve("libtext.so"), "some text");
    error(FerruleException.class, () -> FerruleModule.load(text), "libtext.so");
  }

  @Test
  void newerAbi() {
    error(FerruleException.class, () -> load("fixture_future"), "99", "upgrade");
  }

  @Test
  void missingDependency() {
    error(FerruleException.class, () -> load("fixture_orphan"), "libfixture_absent");
  }
}
