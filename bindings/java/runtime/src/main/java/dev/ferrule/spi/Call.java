package dev.ferrule.spi;

import dev.ferrule.DType;
import java.util.concurrent.CompletableFuture;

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

  /**
   * Adds a copy of a primitive array as a list.
   *
   * @param array the next argument, or null
   * @param dtype what its elements are
   * @return this call
   */
  Call addList(Object array, DType dtype);

  /**
   * Adds a copy of a primitive array as an array of rank 1.
   *
   * @param array the next argument, or null
   * @param dtype what its elements are
   * @param writable whether to copy it back once the call has run, even if that fails
   * @return this call
   */
  Call addArray(Object array, DType dtype, boolean writable);

  /**
   * {@return this call, whose result will have its variants as {@link Codec#variant} takes them}
   */
  Call exact();

  /**
   * Has a worker run a call from {@link Entry#beginAsync}.
   *
   * @param <T> the result's type
   * @param result its codec
   * @return the result, as {@link dev.ferrule.PackedFunc#callAsync} gives it
   */
  <T> CompletableFuture<T> runAsync(Codec<T> result);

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
