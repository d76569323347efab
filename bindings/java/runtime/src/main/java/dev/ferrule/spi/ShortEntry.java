package dev.ferrule.spi;

/**
 * A function of up to four scalars, arrays and instances, whose result is a scalar or none. Its
 * arguments travel in registers, which is much faster than a {@link Call}. It is thread-safe.
 *
 * <p>A call gives the arrays and instances first and then the scalars, each in their own order. A
 * scalar is its bits: 0 or 1 for a bool, and a double's for a float. Spare places are ignored.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface ShortEntry {
  /**
   * Calls a function that takes no objects.
   *
   * @param a a scalar
   * @param b a scalar
   * @param c a scalar
   * @param d a scalar
   * @return the result
   */
  long call(long a, long b, long c, long d);

  /**
   * Calls a function that takes one object.
   *
   * @param a an object
   * @param b a scalar
   * @param c a scalar
   * @param d a scalar
   * @return the result
   */
  long call(Object a, long b, long c, long d);

  /**
   * Calls a function that takes two objects.
   *
   * @param a an object
   * @param b an object
   * @param c a scalar
   * @param d a scalar
   * @return the result
   */
  long call(Object a, Object b, long c, long d);

  /**
   * Calls a function that takes three objects.
   *
   * @param a an object
   * @param b an object
   * @param c an object
   * @param d a scalar
   * @return the result
   */
  long call(Object a, Object b, Object c, long d);

  /**
   * Calls a function that takes four objects.
   *
   * @param a an object
   * @param b an object
   * @param c an object
   * @param d an object
   * @return the result
   */
  long call(Object a, Object b, Object c, Object d);
}
