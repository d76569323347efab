package dev.ferrule.internal.call;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BYTES_VIEW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STRING_VIEW;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Moves strings and bytes to and from a frame's stack. */
public final class Blobs {
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

  private Blobs() {}

  public static void pushString(Frame frame, String text) {
    push(frame, FERRULE_STRING_VIEW, Utf8.encode(text));
  }

  public static void pushBytes(Frame frame, byte[] bytes) {
    push(frame, FERRULE_BYTES_VIEW, bytes);
  }

  public static String readString(Frame frame, int position) {
    byte[] bytes = readBytes(frame, position);
    if (frame.tag(position) != FERRULE_STRING_VIEW) {
      return new String(bytes, UTF_8);
    }
    // Unlike a string object, a view may have reached a callback unchecked.
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException("a string is not valid UTF-8", e);
    }
  }

  public static byte[] readBytes(Frame frame, int position) {
    long data = Native.ferrule_value_data(frame.address(position), frame.out());
    long size = frame.getLong(frame.out());
    if (size > LONGEST_ARRAY) {
      throw new OutOfMemoryError(size + " bytes are too many for a Java array");
    }
    byte[] bytes = new byte[(int) size];
    Jni.readBytes(data, bytes);
    return bytes;
  }

  private static void push(Frame frame, int viewTag, byte[] data) {
    if (frame.hasScratch(data.length)) {
      long address = frame.scratch(data.length);
      frame.putBytes(address, data);
      frame.push(viewTag, data.length, address);
    } else {
      frame.check(
          viewTag == FERRULE_STRING_VIEW
              ? Native.ferrule_string_create(data, frame.result())
              : Native.ferrule_bytes_create(data, frame.result()));
      frame.moveResult();
    }
  }
}
