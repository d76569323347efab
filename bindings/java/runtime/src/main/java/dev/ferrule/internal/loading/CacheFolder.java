package dev.ferrule.internal.loading;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A place for extracted code. Whoever could write there could run code as this user.
 *
 * @param parent the folder in which it is made
 * @param kind why it is tried
 */
record CacheFolder(Path parent, Kind kind) {
  /** What makes a folder's parent acceptable. */
  enum Kind {
    /** The user named it, and so vouches for it. */
    CHOSEN,
    /** No other user can rename what is in it. */
    GUARDED,
    /**
     * Nothing else will do, as in a pod whose only writable folder is a volume of mode 0777. This
     * process then has a new folder there, which nobody could prepare, until it exits.
     */
    LAST_RESORT
  }

  static final String PROPERTY = "ferrule.cacheDir";

  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");
  private static final int WRITABLE_BY_OTHERS = 0022;
  private static final int STICKY = 01000;

  /** This process's folder of the last resort, once it has one. */
  private static Path temporary;

  /** The places to try, in order. Making one may throw InvalidPathException. */
  static List<Supplier<CacheFolder>> candidates() {
    String chosen = System.getProperty(PROPERTY, "");
    if (!chosen.isEmpty()) {
      return List.of(() -> new CacheFolder(Path.of(chosen), Kind.CHOSEN));
    }
    return List.of(
        () -> new CacheFolder(Path.of(System.getProperty("java.io.tmpdir")), Kind.GUARDED),
        () -> new CacheFolder(Path.of(System.getProperty("user.home"), ".cache"), Kind.GUARDED),
        () -> new CacheFolder(Path.of(System.getProperty("java.io.tmpdir")), Kind.LAST_RESORT));
  }

  /** Makes the folder if need be, checks that it is safe and usable, and gives its path. */
  Path prepare() throws IOException {
    if (kind != Kind.CHOSEN && !parent.isAbsolute() && !Files.isDirectory(parent)) {
      throw new IOException(parent + " is no folder"); // As for a user who has no home.
    }
    String name = "ferrule-" + System.getProperty("user.name").replaceAll("[^A-Za-z0-9_.-]", "_");
    if (!parent.getFileSystem().supportedFileAttributeViews().contains("unix")) {
      // On Windows, both defaults are the user's own.
      return Files.createDirectories(parent.resolve(name)).toRealPath();
    }
    if (!Files.isDirectory(parent)) {
      Files.createDirectories(parent, PosixFilePermissions.asFileAttribute(PRIVATE));
    }
    Path real = parent.toRealPath();
    Path folder = kind == Kind.LAST_RESORT ? temporaryIn(real) : real.resolve(name);
    try {
      Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
    } catch (FileAlreadyExistsException e) {
      // It is checked next, whoever made it.
    }
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS) || (mode(folder) & 0077) != 0) {
      throw new IOException(folder + " is not a private folder");
    }

    // A new file tells who this process is, and whether the file system is mounted noexec.
    Path probe = Files.createTempFile(folder, null, ".probe");
    try {
      int self = owner(probe);
      if (owner(folder) != self) {
        throw new IOException(folder + " belongs to another user");
      }
      if (kind != Kind.CHOSEN && isAnothers(real, self) || kind == Kind.GUARDED && isOpen(real)) {
        throw new IOException("another user could replace " + folder);
      }
      if (!Files.isExecutable(Files.setPosixFilePermissions(probe, PRIVATE))) {
        throw new IOException(folder + " does not allow execution");
      }
    } finally {
      Files.deleteIfExists(probe);
    }
    return folder;
  }

  /** Follows the extraction of some files into {@code folder}. */
  void filled(Path folder) throws IOException {
    if (kind == Kind.LAST_RESORT) {
      prepare(); // It is still this user's, after however long that took.
      // Parents come first, and so are deleted last: after every shutdown hook has ended.
      try (Stream<Path> paths = Files.walk(folder)) {
        paths.forEach(path -> path.toFile().deleteOnExit());
      }
    }
  }

  private static synchronized Path temporaryIn(Path parent) throws IOException {
    if (temporary == null || !temporary.startsWith(parent)) {
      temporary =
          Files.createTempDirectory(
              parent, "ferrule-", PosixFilePermissions.asFileAttribute(PRIVATE));
      temporary.toFile().deleteOnExit();
    }
    return temporary;
  }

  private static boolean isOpen(Path folder) throws IOException {
    int mode = mode(folder);
    return (mode & WRITABLE_BY_OTHERS) != 0 && (mode & STICKY) == 0;
  }

  private static boolean isAnothers(Path folder, int self) throws IOException {
    return owner(folder) != self && owner(folder) != 0;
  }

  private static int mode(Path path) throws IOException {
    return (int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS);
  }

  private static int owner(Path path) throws IOException {
    return (int) Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS);
  }
}
