package dev.ferrule;

import dev.ferrule.internal.jni.AbiConstants;

/** An error from native code that none of Java's own exceptions describes. */
public class FerruleException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The error's kind. */
  private final String kind;

  /**
   * Makes an error of kind {@code "runtime"}.
   *
   * @param message what went wrong
   */
  public FerruleException(String message) {
    this(AbiConstants.FERRULE_KIND_RUNTIME, message, null);
  }

  /**
   * Makes an error of any kind, which native code sees if a callback throws it.
   *
   * @param kind what {@link #kind} gives
   * @param message what went wrong
   * @param cause the exception behind it, or null
   */
  public FerruleException(String kind, String message, Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  /** {@return the kind of error, such as {@code "runtime"} or one that a module chose} */
  public String kind() {
    return kind;
  }
}
