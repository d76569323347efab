package dev.ferrule.spi;

import dev.ferrule.FerruleException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * The native files of a Java package, which a jar holds in {@code PACKAGE/native/PLATFORM/}.
 *
 * <p>They are extracted to a folder named after their contents, so that processes share one copy
 * and versions do not collide. Each file appears whole, and one that is damaged is replaced.
 */
public final class Payload {
  private final ClassLoader loader;
  private final String folder;

  /**
   * Finds the files of a class's package.
   *
   * @param member any class of the package
   */
  public Payload(Class<?> member) {
    this(member.getClassLoader(), member.getPackageName());
  }

  /**
   * Finds the files of a package.
   *
   * @param loader the package's class loader, or null for the system's
   * @param packageName the package
   */
  public Payload(ClassLoader loader, String packageName) {
    this.loader = loader == null ? ClassLoader.getSystemClassLoader() : loader;
    this.folder = packageName.replace('.', '/') + "/native/" + platform() + "/";
  }

  /**
   * Looks for a file.
   *
   * @param file its name
   * @return whether the package has it for this platform
   */
  public boolean has(String file) {
    return loader.getResource(folder + file) != null;
  }

  /**
   * Extracts a file, or else finds it on {@code java.library.path}.
   *
   * @param file its name
   * @param beside the relative paths of files that must lie beside it
   * @return where it is
   */
  public Path locate(String file, String... beside) {
    if (has(file)) {
      return extract(file, beside);
    }
    for (String each : System.getProperty("java.library.path", "").split(File.pathSeparator)) {
      if (!each.isEmpty() && new File(each, file).isFile()) {
        return Path.of(each, file);
      }
    }
    throw new FerruleException(missing(file) + ", nor is " + file + " on java.library.path");
  }

  /**
   * Extracts a file.
   *
   * @param file its name
   * @param beside the relative paths of files that must lie beside it
   * @return where it is
   */
  public Path extract(String file, String... beside) {
    return extractCopy(0, file, beside);
  }

  /**
   * Extracts one of several copies of a file.
   *
   * @param copy the copy's number; 0 keeps the file's own name
   * @param file its name
   * @param beside the relative paths of files that must lie beside it
   * @return where the copy is
   */
  public Path extractCopy(int copy, String file, String... beside) {
    Map<String, Resource> resources = new LinkedHashMap<>();
    String first = copy == 0 ? file : copy + "-" + file;
    resources.put(first, resource(file));
    for (String each : beside) {
      resources.put(each, resource(each));
    }
    long identity = 0;
    for (Resource resource : resources.values()) {
      identity = 31 * (31 * identity + resource.name.hashCode()) + resource.checksum;
    }

    List<String> problems = new ArrayList<>();
    for (Supplier<CacheFolder> candidate : CacheFolder.candidates()) {
      try {
        Path target = candidate.get().prepare().resolve(Long.toHexString(identity));
        for (Map.Entry<String, Resource> entry : resources.entrySet()) {
          entry.getValue().writeTo(target.resolve(entry.getKey()));
        }
        return target.resolve(first);
      } catch (IOException | InvalidPathException e) {
        problems.add(e.toString());
      }
    }
    throw new FerruleException(
        ("cannot extract %s (%s). Set the system property %s to a folder that only this user can"
                + " write, and that allows execution")
            .formatted(file, String.join("; ", problems), CacheFolder.PROPERTY));
  }

  private Resource resource(String file) {
    URL url = loader.getResource(folder + file);
    if (url == null) {
      throw new FerruleException(missing(file));
    }
    if (List.of(file.split("[/\\\\]")).contains("..") || new File(file).isAbsolute()) {
      throw new FerruleException(file + " lies outside its package's folder");
    }
    try {
      return new Resource(file, url, checksum(open(url)));
    } catch (IOException e) {
      throw new FerruleException("cannot read " + url + ": " + e);
    }
  }

  private String missing(String file) {
    return "no jar has " + folder + file + ": was it packed for " + platform() + "?";
  }

  private record Resource(String name, URL url, long checksum) {
    void writeTo(Path file) throws IOException {
      if (Files.isRegularFile(file) && Payload.checksum(Files.newInputStream(file)) == checksum) {
        return;
      }
      Path partial = Files.createTempFile(Files.createDirectories(file.getParent()), null, ".part");
      try {
        try (InputStream input = open(url);
            OutputStream output = Files.newOutputStream(partial)) {
          input.transferTo(output);
        }
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    }
  }

  private static InputStream open(URL url) throws IOException {
    URLConnection connection = url.openConnection();
    // A cached jar would stay open, and go stale when an application is deployed again.
    connection.setUseCaches(false);
    return connection.getInputStream();
  }

  /**
   * Detects accidents; the folder's permissions keep out attackers. A digest would slow start-up.
   */
  private static long checksum(InputStream source) throws IOException {
    CRC32 high = new CRC32();
    CRC32C low = new CRC32C();
    try (InputStream input = new CheckedInputStream(new CheckedInputStream(source, high), low)) {
      input.transferTo(OutputStream.nullOutputStream());
    }
    return high.getValue() << Integer.SIZE | low.getValue();
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String processor = System.getProperty("os.arch");
    return (system.startsWith("windows") ? "win" : system.startsWith("mac") ? "osx" : system)
        + "-"
        + switch (processor) {
          case "amd64", "x86_64" -> "x64";
          case "aarch64" -> "arm64";
          default -> processor;
        };
  }
}
