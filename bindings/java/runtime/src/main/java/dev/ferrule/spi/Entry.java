package dev.ferrule.spi;

/**
 * One function of a {@link Library}. It is thread-safe.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface Entry {
  /** {@return a new call, which the caller must close} */
  Call begin();

  /** {@return a new call whose arguments can outlast it, which the caller must close} */
  Call beginAsync();

  /**
   * Gives the faster way to call a function of few parameters.
   *
   * @param kinds a letter for each of up to four parameters: b for bool, i for an integer, u for
   *     uint64, f for a float, a for an array, o for an instance
   * @return the same function
   */
  ShortEntry asShort(String kinds);
}
