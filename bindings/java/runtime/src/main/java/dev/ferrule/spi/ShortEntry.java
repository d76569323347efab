package dev.ferrule.spi;

/**
 * A function of up to four scalars, arrays and instances, whose result is a scalar or none. Its
 * arguments travel in registers, which halves the cost of a {@link Call}. It is thread-safe.
 *
 * <p>A scalar is its bits: 0 or 1 for a bool, and a double's for a float. Unused places are
 * ignored.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface ShortEntry {
  /**
   * Calls a function of scalars alone.
   *
   * @param a the first argument
   * @param b the second
   * @param c the third
   * @param d the fourth
   * @return the result
   */
  long call(long a, long b, long c, long d);

  /**
   * Calls a function. Each argument is either of its two places, as its kind says.
   *
   * @param objectA the first argument, as an array or instance
   * @param objectB the second
   * @param objectC the third
   * @param objectD the fourth
   * @param a the first argument, as a scalar
   * @param b the second
   * @param c the third
   * @param d the fourth
   * @return the result
   */
  long call(
      Object objectA,
      Object objectB,
      Object objectC,
      Object objectD,
      long a,
      long b,
      long c,
      long d);
}
