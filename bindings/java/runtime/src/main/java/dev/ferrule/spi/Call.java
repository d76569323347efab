package dev.ferrule.spi;

/**
 * One call in progress: add its arguments, run it once and close it, promptly and on one thread.
 * Scalars and arrays make no garbage, and native code is entered once.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface Call extends AutoCloseable {
  /**
   * Adds a bool.
   *
   * @param value the next argument
   * @return this call
   */
  Call add(boolean value);

  /**
   * Adds an integer.
   *
   * @param value the next argument
   * @return this call
   */
  Call add(long value);

  /**
   * Adds a float.
   *
   * @param value the next argument
   * @return this call
   */
  Call add(double value);

  /**
   * Adds an unsigned 64-bit integer.
   *
   * @param value the bits of the next argument
   * @return this call
   */
  Call addUnsigned(long value);

  /**
   * Adds any value that a {@link dev.ferrule.PackedFunc} takes.
   *
   * @param value the next argument
   * @return this call
   */
  Call addObject(Object value);

  /** {@return the result of running the call, as a {@link dev.ferrule.PackedFunc} gives it} */
  Object run();

  /** {@return the bool that running the call gives} */
  boolean runForBoolean();

  /** {@return the bits of the integer that running the call gives} */
  long runForLong();

  /** {@return the float that running the call gives} */
  double runForDouble();

  /** Lets go of the arguments. */
  @Override
  void close();
}
