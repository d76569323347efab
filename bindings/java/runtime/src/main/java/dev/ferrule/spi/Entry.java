package dev.ferrule.spi;

/** One function of a {@link Library}. It is thread-safe. */
public interface Entry {
  /** {@return a new call, which the caller must close} */
  Call begin();
}
