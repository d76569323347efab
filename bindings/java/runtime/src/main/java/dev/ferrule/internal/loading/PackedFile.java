package dev.ferrule.internal.loading;

import dev.ferrule.FerruleException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * A file in a jar, and how to know a sound copy of it. The check is for accidents: the folder's
 * permissions keep out attackers.
 *
 * @param url where it is
 * @param checksum what {@code method} gives for its contents
 * @param method how to check a copy
 */
record PackedFile(URL url, String checksum, Method method) {
  /** A way to sum up a file. */
  enum Method {
    /** For libraries. It starts sooner than a digest. */
    CRC {
      @Override
      String sum(InputStream source) throws IOException {
        CRC32 high = new CRC32();
        CRC32C low = new CRC32C();
        drain(new CheckedInputStream(new CheckedInputStream(source, high), low));
        return Long.toHexString(high.getValue() << Integer.SIZE | low.getValue());
      }
    },

    /** For resources, whose digests are listed so that a large one need not be inflated. */
    SHA_256 {
      @Override
      String sum(InputStream source) throws IOException {
        try (source) {
          MessageDigest digest = MessageDigest.getInstance("SHA-256");
          drain(new DigestInputStream(source, digest));
          return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
          throw new AssertionError("every JVM has SHA-256", e);
        }
      }
    };

    /** Reads a stream to its end, and closes it. */
    abstract String sum(InputStream source) throws IOException;

    private static void drain(InputStream source) throws IOException {
      try (source) {
        source.transferTo(OutputStream.nullOutputStream());
      }
    }
  }

  /** A library is taken as it is, since signing an application changes the ones in its jars. */
  static PackedFile library(URL url) throws IOException {
    return new PackedFile(url, Method.CRC.sum(open(url)), Method.CRC);
  }

  /** Makes {@code file} a sound copy, unless it is one. It appears whole. */
  void extractTo(Path file) throws IOException {
    if (isCopiedTo(file)) {
      return;
    }
    Path partial = Files.createTempFile(Files.createDirectories(file.getParent()), null, ".part");
    try {
      try (InputStream input = open(url);
          OutputStream output = Files.newOutputStream(partial)) {
        input.transferTo(output);
      }
      if (!isCopiedTo(partial)) {
        throw new FerruleException(url + " has changed since it was packed");
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      // Windows does not replace a file that another process has just extracted and opened.
      if (!isCopiedTo(file)) {
        throw e;
      }
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private boolean isCopiedTo(Path file) throws IOException {
    return Files.isRegularFile(file) && method.sum(Files.newInputStream(file)).equals(checksum);
  }

  static InputStream open(URL url) throws IOException {
    URLConnection connection = url.openConnection();
    // A cached jar would stay open, and go stale when an application is deployed again.
    connection.setUseCaches(false);
    return connection.getInputStream();
  }
}
