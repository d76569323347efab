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

/**
 * A place for extracted code. Whoever could write there could run code as this user.
 *
 * @param parent the folder in which it is made
 * @param chosen whether the user named {@code parent}, and so vouches for it
 */
record CacheFolder(Path parent, boolean chosen) {
  static final String PROPERTY = "ferrule.cacheDir";

  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");
  private static final int WRITABLE_BY_OTHERS = 0022;
  private static final int STICKY = 01000;

  /** The places to try, in order. Making one may throw InvalidPathException. */
  static List<Supplier<CacheFolder>> candidates() {
    String chosen = System.getProperty(PROPERTY, "");
    if (!chosen.isEmpty()) {
      return List.of(() -> new CacheFolder(Path.of(chosen), true));
    }
    return List.of(
        () -> new CacheFolder(Path.of(System.getProperty("java.io.tmpdir")), false),
        () -> new CacheFolder(Path.of(System.getProperty("user.home"), ".cache"), false));
  }

  /** Makes the folder if need be, checks that it is safe and usable, and gives its path. */
  Path prepare() throws IOException {
    if (!chosen && !parent.isAbsolute() && !Files.isDirectory(parent)) {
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
    Path folder = real.resolve(name);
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
      if (!chosen && canReplaceEntries(real, self)) {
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

  private static boolean canReplaceEntries(Path folder, int self) throws IOException {
    int mode = mode(folder);
    boolean open = (mode & WRITABLE_BY_OTHERS) != 0 && (mode & STICKY) == 0;
    return open || (owner(folder) != self && owner(folder) != 0);
  }

  private static int mode(Path path) throws IOException {
    return (int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS);
  }

  private static int owner(Path path) throws IOException {
    return (int) Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS);
  }
}
