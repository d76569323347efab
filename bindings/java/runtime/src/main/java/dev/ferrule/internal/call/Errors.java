package dev.ferrule.internal.call;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_CANCELLED;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_CLOSED;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_INDEX;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_MEMORY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_NOT_FOUND;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_OVERFLOW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_RUNTIME;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_TYPE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_KIND_VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ferrule.FerruleException;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CancellationException;

/** Turns native errors into exceptions, and back. */
public final class Errors {
  /** Makes the exception of an error whose cause is of a module's exception class. */
  public interface Classes {
    Throwable create(int type, String kind, String message);
  }

  /** A later package knows the types, and sets this before any module is loaded. */
  public static volatile Classes classes = (type, kind, message) -> create(kind, message, null);

  private Errors() {}

  /** Throws a borrowed error's exception. The result only lets a caller write "throw". */
  static RuntimeException raise(long error) {
    throw Errors.<RuntimeException>unchecked(toException(error));
  }

  /** A callback's exception goes back to the caller as it is, even a checked one. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchecked(Throwable exception) throws T {
    throw (T) exception;
  }

  public static Throwable toException(long error) {
    long cause = Native.ferrule_error_cause(error);
    long thrown = Native.ferrule_object_context(cause, Jni.DROP);
    if (thrown != 0 && Jni.dereference(thrown) instanceof Throwable original) {
      return original;
    }
    String kind = new String(Native.ferrule_error_kind(error), UTF_8);
    String message = new String(Native.ferrule_error_message(error), UTF_8);
    int type = Native.ferrule_object_type(cause);
    if (type != 0) {
      return classes.create(type, kind, message);
    }
    boolean causeIsError = Native.ferrule_error_kind(cause).length != 0;
    return create(kind, message, causeIsError ? toException(cause) : null);
  }

  /** The usual exception for a kind of error. */
  public static Throwable create(String kind, String message, Throwable cause) {
    return switch (kind) {
      case FERRULE_KIND_TYPE, FERRULE_KIND_VALUE -> new IllegalArgumentException(message, cause);
      case FERRULE_KIND_OVERFLOW -> new ArithmeticException(message).initCause(cause);
      case FERRULE_KIND_INDEX -> new IndexOutOfBoundsException(message).initCause(cause);
      case FERRULE_KIND_CLOSED -> new IllegalStateException(message, cause);
      case FERRULE_KIND_CANCELLED -> new CancellationException(message).initCause(cause);
      case FERRULE_KIND_MEMORY -> new OutOfMemoryError(message).initCause(cause);
      case FERRULE_KIND_NOT_FOUND ->
          new UncheckedIOException(message, new NoSuchFileException(null, null, message));
      default -> new FerruleException(kind, message, cause);
    };
  }

  /** What native code sees of a callback's exception: its kind, a NUL, its message and a NUL. */
  static byte[] describe(Throwable exception) {
    return (kindOf(exception) + '\0' + exception + '\0').getBytes(UTF_8);
  }

  private static String kindOf(Throwable exception) {
    if (exception instanceof FerruleException error) {
      return error.kind();
    } else if (exception instanceof IllegalArgumentException) {
      return FERRULE_KIND_VALUE;
    } else if (exception instanceof ArithmeticException) {
      return FERRULE_KIND_OVERFLOW;
    } else if (exception instanceof IndexOutOfBoundsException) {
      return FERRULE_KIND_INDEX;
    } else if (exception instanceof CancellationException) {
      return FERRULE_KIND_CANCELLED;
    }
    return exception instanceof OutOfMemoryError ? FERRULE_KIND_MEMORY : FERRULE_KIND_RUNTIME;
  }
}
