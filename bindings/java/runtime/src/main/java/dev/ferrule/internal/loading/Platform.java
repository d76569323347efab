package dev.ferrule.internal.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;

/**
 * A system and processor.
 *
 * @param name as {@code ferrule pack --target} spells it
 */
public record Platform(String name) {
  /** What this JVM runs on, which need not be one of the {@link #TARGETS}. */
  public static final Platform CURRENT = detect();

  /** What a jar can be packed for. */
  static final List<Platform> TARGETS =
      List.of(
          new Platform("linux-x64"),
          new Platform("linux-arm64"),
          new Platform("linux-musl-x64"),
          new Platform("win-x64"),
          new Platform("osx-arm64"));

  /** Whether this is Linux, on any processor. */
  public boolean isLinux() {
    return name.startsWith("linux-");
  }

  /** Names a library's file. Unlike {@link System#mapLibraryName}, it keeps "lib" on Windows. */
  public String fileOf(String library) {
    return "lib"
        + library
        + (name.startsWith("win-") ? ".dll" : name.startsWith("osx-") ? ".dylib" : ".so");
  }

  private static Platform detect() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String processor = System.getProperty("os.arch");
    return new Platform(
        (system.startsWith("windows") ? "win" : system.startsWith("mac") ? "osx" : system)
            + (system.equals("linux") && usesMusl() ? "-musl-" : "-")
            + switch (processor) {
              case "amd64", "x86_64" -> "x64";
              case "aarch64" -> "arm64";
              default -> processor;
            });
  }

  /** What matters is this process's C library, and a system may have both. */
  private static boolean usesMusl() {
    try (InputStream maps = new FileInputStream("/proc/self/maps")) {
      return new String(maps.readAllBytes(), ISO_8859_1).contains("/ld-musl-");
    } catch (IOException e) {
      return false;
    }
  }
}
