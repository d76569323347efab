package dev.ferrule.internal.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ferrule.FerruleException;
import dev.ferrule.internal.loading.PackedFile.Method;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * The native files of a Java package. A jar has its libraries in {@code PACKAGE/native/PLATFORM/}
 * and its other files in {@code PACKAGE/native/resources/}. Since a class loader cannot list a
 * folder, {@code FOLDER.list} does: after a header, a line has a file's SHA-256, size and path.
 *
 * <p>They are extracted to a folder named after their contents, so that processes share one copy
 * and versions do not collide. Each file appears whole, and one that is damaged is replaced.
 */
public final class Payload {
  private static final Platform HERE = Platform.CURRENT;
  private static final String RESOURCES = "resources";
  private static final String LIST_HEADER = "ferrule-files 1";
  private static final String AGAIN = " too, and delete any older copy that Maven or Gradle keeps";

  private final ClassLoader loader;
  private final String root;

  /** Finds the files of a class's package. */
  public Payload(Class<?> member) {
    this(member.getClassLoader(), member.getPackageName());
  }

  /** Finds the files of a package. A null loader is the system's. */
  public Payload(ClassLoader loader, String packageName) {
    this.loader = loader == null ? ClassLoader.getSystemClassLoader() : loader;
    this.root = packageName.replace('.', '/') + "/native/";
  }

  /**
   * Whether the package has a library, named without a prefix or an extension, for any platform.
   */
  public boolean hasLibrary(String name) {
    return has(HERE, name) || !platformsOf(name).isEmpty();
  }

  /**
   * Extracts a library, with those that it needs and its resources, or else finds it on {@code
   * java.library.path}.
   */
  public Path library(String name) {
    return library(name, resources(HERE.fileOf(name) + ".resources/"));
  }

  /** As {@link #library}, without the package's resources. */
  public Path plugin(String name) {
    return library(name, new LinkedHashMap<>());
  }

  private Path library(String name, Map<String, PackedFile> files) {
    String file = HERE.fileOf(name);
    if (!has(HERE, name)) {
      return onLibraryPath(file).orElseThrow(() -> missingLibrary(name));
    }
    files.put(file, packedLibrary(file));
    for (String each : listed(HERE.name()).keySet()) {
      files.computeIfAbsent(each, this::packedLibrary);
    }
    return extract(file, files, files);
  }

  /** Extracts a model, or else finds it on {@code java.library.path}. */
  public Path model(String file) {
    Map<String, PackedFile> files = resources("");
    return files.containsKey(file)
        ? extract(file, files, files)
        : onLibraryPath(file).orElseThrow(() -> missingEverywhere(RESOURCES, file));
  }

  /** The name of the library that a standalone package has in place of this one, else its own. */
  String privateName(String name) {
    for (String file : listed(HERE.name()).keySet()) {
      if (file.startsWith("lib" + name + "-")) {
        return file.substring("lib".length(), file.lastIndexOf('.'));
      }
    }
    return name;
  }

  /** Extracts a library under the name {@code copy}, beside one that it needs. */
  Path libraryCopy(String copy, String name, String needed) {
    if (!has(HERE, name)) {
      throw missingLibrary(name);
    }
    String file = HERE.fileOf(name);
    String renamed = HERE.fileOf(copy);
    String beside = HERE.fileOf(needed);
    Map<String, PackedFile> files =
        Map.of(file, packedLibrary(file), beside, packedLibrary(beside));
    return extract(renamed, Map.of(renamed, files.get(file), beside, files.get(beside)), files);
  }

  /** Extracts files to the folder that is named after {@code identity}, and gives one's path. */
  private static Path extract(
      String wanted, Map<String, PackedFile> files, Map<String, PackedFile> identity) {
    StringBuilder text = new StringBuilder();
    for (Map.Entry<String, PackedFile> file : new TreeMap<>(identity).entrySet()) {
      text.append(file.getValue().checksum()).append(' ').append(file.getKey()).append('\n');
    }
    List<String> problems = new ArrayList<>();
    for (Supplier<CacheFolder> candidate : CacheFolder.candidates()) {
      try {
        String name = Method.CRC.sum(new ByteArrayInputStream(text.toString().getBytes(UTF_8)));
        CacheFolder cache = candidate.get();
        Path folder = cache.prepare().resolve(name);
        for (Map.Entry<String, PackedFile> file : files.entrySet()) {
          Path target = folder.resolve(file.getKey()).normalize();
          if (!target.startsWith(folder)) {
            throw new FerruleException(file.getKey() + " lies outside its package's folder");
          }
          file.getValue().extractTo(target);
        }
        cache.filled(folder);
        return folder.resolve(wanted);
      } catch (IOException | InvalidPathException e) {
        problems.add(e.toString());
      }
    }
    throw new FerruleException(
        ("cannot extract %s (%s). Set the system property %s to a folder that only this user can"
                + " write, and that allows execution")
            .formatted(wanted, String.join("; ", problems), CacheFolder.PROPERTY));
  }

  private PackedFile packedLibrary(String file) {
    URL url = require(HERE.name(), file);
    try {
      return PackedFile.library(url);
    } catch (IOException e) {
      throw new FerruleException("cannot read " + url + ": " + e);
    }
  }

  /** The resources, by their paths after {@code prefix}. */
  private Map<String, PackedFile> resources(String prefix) {
    Map<String, PackedFile> files = new LinkedHashMap<>();
    for (Map.Entry<String, String> file : listed(RESOURCES).entrySet()) {
      URL url = require(RESOURCES, file.getKey());
      files.put(prefix + file.getKey(), new PackedFile(url, file.getValue(), Method.SHA_256));
    }
    return files;
  }

  /** The digest of each file in a folder's list, which is absent if there are none. */
  private Map<String, String> listed(String folder) {
    Map<String, String> digests = new LinkedHashMap<>();
    URL url = loader.getResource(root + folder + ".list");
    if (url == null) {
      return digests;
    }
    try (InputStream input = PackedFile.open(url)) {
      List<String> lines = new String(input.readAllBytes(), UTF_8).lines().toList();
      if (lines.isEmpty() || !lines.get(0).equals(LIST_HEADER)) {
        throw new IOException("it is damaged, or needs a newer dev.ferrule:ferrule");
      }
      for (String line : lines.subList(1, lines.size())) {
        String[] fields = line.split(" ", 3);
        if (fields.length != 3) {
          throw new IOException("it is damaged");
        }
        digests.put(fields[2], fields[0]);
      }
      return digests;
    } catch (IOException e) {
      throw new FerruleException("cannot read " + url + ": " + e.getMessage());
    }
  }

  private URL require(String folder, String file) {
    URL url = loader.getResource(root + folder + "/" + file);
    if (url == null) {
      throw new FerruleException("no jar has " + root + folder + "/" + file);
    }
    return url;
  }

  private boolean has(Platform platform, String library) {
    return loader.getResource(root + platform.name() + "/" + platform.fileOf(library)) != null;
  }

  private List<String> platformsOf(String library) {
    return Platform.TARGETS.stream()
        .filter(each -> has(each, library))
        .map(Platform::name)
        .toList();
  }

  private static Optional<Path> onLibraryPath(String file) {
    for (String each : System.getProperty("java.library.path", "").split(File.pathSeparator)) {
      if (!each.isEmpty() && new File(each, file).isFile()) {
        return Optional.of(Path.of(each, file));
      }
    }
    return Optional.empty();
  }

  private FerruleException missingLibrary(String name) {
    List<String> packed = platformsOf(name);
    if (packed.isEmpty()) {
      return missingEverywhere(HERE.name(), HERE.fileOf(name));
    }
    boolean isTarget = Platform.TARGETS.contains(HERE);
    return new FerruleException(
        "this JVM is for %s, but lib%s was packed only for %s%s"
            .formatted(
                HERE.name(),
                name,
                String.join(", ", packed),
                isTarget ? ": pack it with --target " + HERE.name() + AGAIN : ""));
  }

  private FerruleException missingEverywhere(String folder, String file) {
    return new FerruleException(
        "no jar has " + root + folder + "/" + file + ", nor is " + file + " on java.library.path");
  }
}
