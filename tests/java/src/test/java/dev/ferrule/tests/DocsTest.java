package dev.ferrule.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the programs in docs/reference/java.md. Each prints what its trailing comments say. */
class DocsTest {
  @TempDir Path folder;

  @Test
  void manualsSamplesRun() throws Exception {
    String page = read("java.md");
    wrap("imaging", page);
    wrap("drawing", read("objects.md"));
    Files.copy(ModelTest.model("affine"), folder.resolve("affine.onnx"));

    List<String> programs = find("(?s)```java\n(.*?)```", page);
    assertFalse(programs.isEmpty());
    for (String program : programs) {
      Files.writeString(folder.resolve(className(program) + ".java"), program);
    }
    String classPath = folder + File.pathSeparator + System.getProperty("java.class.path");
    compile(classPath);

    for (String program : programs) {
      List<Object> command = new ArrayList<>(Child.javaCommand(Child.JDK));
      command.addAll(
          List.of("-Djava.library.path=" + folder, "-cp", classPath, className(program)));
      assertEquals(
          find("println.*; // (.*)", program),
          Child.start(command, folder).output().lines().toList());
    }
  }

  private static String read(String page) throws IOException {
    return Files.readString(Path.of(System.getProperty("ferrule.root"), "docs/reference", page));
  }

  /** Builds the first module of a page, and generates its wrapper. */
  private void wrap(String name, String page) throws Exception {
    Path source =
        Files.writeString(folder.resolve(name + ".cpp"), find("(?s)```cpp\n(.*?)```", page).get(0));
    Path library = folder.resolve("lib" + name + ".so");
    ferrule("build", source, "-o", library, "--", "-O0");
    ferrule("gen", library, "--lang", "java", "-o", folder);
  }

  private void compile(String classPath) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("-Xlint:all,-path", "-Werror", "-cp", classPath));
    try (Stream<Path> files = Files.walk(folder)) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    assertEquals(
        0,
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, null, arguments.toArray(String[]::new)));
  }

  private static void ferrule(Object... arguments) throws Exception {
    List<Object> command = new ArrayList<>();
    command.addAll(List.of(System.getProperty("ferrule.python"), "-m", "ferrule_generator"));
    command.addAll(List.of(arguments));
    Child.start(command).output();
  }

  private static String className(String program) {
    return find("public class (\\w+)", program).get(0);
  }

  private static List<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(found -> found.group(1)).toList();
  }
}
