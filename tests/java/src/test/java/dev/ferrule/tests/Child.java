package dev.ferrule.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Another process, for what a test cannot do to its own: start, exit, or use other options. */
public record Child(Process process, Path log) {
  /** This JVM's home. */
  public static final Path JDK = Path.of(System.getProperty("java.home"));

  /** Starts any command. */
  public static Child start(List<?> command) throws IOException {
    return start(command, Path.of("."));
  }

  /** Starts any command in a working folder. */
  public static Child start(List<?> command, Path folder) throws IOException {
    Path log = Files.createTempFile("ferrule-child", ".log");
    ProcessBuilder builder = new ProcessBuilder(command.stream().map(String::valueOf).toList());
    builder.directory(folder.toFile()).redirectErrorStream(true).redirectOutput(log.toFile());
    return new Child(builder.start(), log);
  }

  /** Starts a class of this suite in a JVM like this one. */
  public static Child java(Class<?> main, String... options) throws IOException {
    return java(JDK, main, options);
  }

  /** Starts a class of this suite in another JDK. */
  public static Child java(Path jdk, Class<?> main, String... options) throws IOException {
    List<Object> command = new ArrayList<>(javaCommand(jdk));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(options));
    command.add(main.getName());
    return start(command);
  }

  /** The start of a command that runs Java with JNI checks, and finds the fixtures. */
  public static List<Object> javaCommand(Path jdk) {
    String libraries = "-Djava.library.path=" + System.getProperty("java.library.path");
    return List.of(jdk.resolve("bin/java"), "-Xcheck:jni", "-XX:TieredStopAtLevel=1", libraries);
  }

  /** The home of a JDK 25, from JAVA25_HOME or from beside this one. */
  public static Path jdk25() throws IOException {
    String chosen = System.getenv("JAVA25_HOME");
    if (chosen != null) {
      return Path.of(chosen);
    }
    try (Stream<Path> homes = Files.list(JDK.getParent())) {
      return homes
          .filter(home -> home.getFileName().toString().matches(".*\\D25(\\D.*)?"))
          .findFirst()
          .orElseThrow(() -> new AssertionError("set JAVA25_HOME to a JDK 25"));
    }
  }

  /** A size of this process in bytes, such as VmRSS. */
  public static long memory(String field) throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return 1024 * Long.parseLong(status.replaceAll("(?s).*" + field + ":\\s*(\\d+).*", "$1"));
  }

  /** Waits for a clean exit, and gives everything that was printed. */
  public String output() throws IOException, InterruptedException {
    return output(0, Duration.ofMinutes(3));
  }

  /** Waits for an exit status, and gives everything that was printed. */
  public String output(int status, Duration limit) throws IOException, InterruptedException {
    try {
      boolean ended = process.waitFor(limit.toSeconds(), TimeUnit.SECONDS);
      String output = new String(Files.readAllBytes(log), UTF_8).strip();
      assertTrue(ended, "it hangs:\n" + output);
      assertEquals(status, process.exitValue(), output);
      return output;
    } finally {
      process.destroyForcibly();
      Files.delete(log);
    }
  }
}
