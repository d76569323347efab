package dev.ferrule.tests.arrays;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.ndarray.Shape;
import dev.ferrule.tests.Child;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the compiler refuses, and the programs of docs/reference/java-arrays.md. */
class ArrayCompileTest {
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  @TempDir Path folder;

  private static String pureArtifact() throws Exception {
    return Path.of(Shape.class.getProtectionDomain().getCodeSource().getLocation().toURI())
        .toString();
  }

  /** Compiles one class, and gives the lines that have errors or warnings. */
  private List<Long> compile(String name, String source, String... options) throws IOException {
    Path file = Files.writeString(folder.resolve(name + ".java"), source);
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
    arguments.addAll(List.of(options));
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
      compiler.getTask(null, files, found, arguments, null, files.getJavaFileObjects(file)).call();
    }
    return found.getDiagnostics().stream()
        .filter(each -> each.getKind() != Diagnostic.Kind.NOTE)
        .map(Diagnostic::getLineNumber)
        .distinct()
        .toList();
  }

  @Test
  void aWrongDtypeDoesNotCompile() throws IOException {
    String source =
        """
        import dev.ferrule.*; import dev.ferrule.ndarray.*; import static fixture.FixtureModule.*;
        class Wrong { void use(TFloat32 floats, TFloat16 halves, TInt8 signed, Float32Array plain) {
          sum(floats); sum(plain); scale(floats.get(0)); floats.set(plain); plain.set(floats);
          sum(halves);
          sum(TInt32.ofShape(1));
          lastByte(signed);
          scale(plain);
          floats.set(halves);
          plain.copyTo(Float16Array.ofShape(1));
        }}
        """;
    assertEquals(List.of(4L, 5L, 6L, 7L, 8L, 9L), compile("Wrong", source, "-cp", CLASS_PATH));
  }

  @Test
  void theModuleHidesItsInternals() throws Exception {
    String source =
        """
        import dev.ferrule.ndarray.Shape;
        import dev.ferrule.ndarray.internal.Geometry;
        class Prying {}
        """;
    assertEquals(
        List.of(2L),
        compile(
            "Prying",
            source,
            "-cp",
            "",
            "-p",
            pureArtifact(),
            "--add-modules",
            "dev.ferrule.ndarray"));
  }

  @Test
  void manualsSamplesRun() throws Exception {
    Path page = Path.of(System.getProperty("ferrule.root"), "docs/reference/java-arrays.md");
    List<MatchResult> samples =
        Pattern.compile("(?s)```java\n(.*?public class (\\w+).*?)```\n\n```text\n(.*?)```")
            .matcher(Files.readString(page))
            .results()
            .toList();
    assertFalse(samples.isEmpty());
    assertEquals(Files.readString(page).split("```java").length - 1, samples.size());

    boolean ranWithoutTheRuntime = false;
    for (MatchResult sample : samples) {
      boolean pure = !sample.group(1).contains("import dev.ferrule.*");
      ranWithoutTheRuntime |= pure;
      String classPath = folder + File.pathSeparator + (pure ? pureArtifact() : CLASS_PATH);
      assertEquals(
          List.of(),
          compile(sample.group(2), sample.group(1), "-Xlint:all,-path", "-cp", classPath));
      List<Object> command = new ArrayList<>(Child.javaCommand(Child.JDK));
      command.addAll(
          List.of("--enable-native-access=ALL-UNNAMED", "-cp", classPath, sample.group(2)));
      assertEquals(
          sample.group(3).lines().toList(), Child.start(command).output().lines().toList());
    }
    assertTrue(ranWithoutTheRuntime);
  }
}
