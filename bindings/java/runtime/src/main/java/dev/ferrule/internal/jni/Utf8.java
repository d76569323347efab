package dev.ferrule.internal.jni;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.FileSystems;
import java.nio.file.Path;

/** Encodes text for native code, refusing what {@link String#getBytes} would silently replace. */
public final class Utf8 {
  private Utf8() {}

  public static byte[] encode(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (!Character.isSupplementaryCodePoint(text.codePointAt(i))) {
          throw new IllegalArgumentException("a string has an unpaired surrogate at index " + i);
        }
        i++;
      }
    }
    return text.getBytes(UTF_8);
  }

  /** A C string, which cannot hold a NUL of its own. */
  public static byte[] terminated(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("a name cannot hold a NUL character");
    }
    return encode(text + '\0');
  }

  public static byte[] terminated(Path path) {
    return terminated(text(path));
  }

  /** A path as native code knows it. */
  public static String text(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new IllegalArgumentException(path.toUri() + " is not on the default file system");
    }
    return path.toString();
  }
}
