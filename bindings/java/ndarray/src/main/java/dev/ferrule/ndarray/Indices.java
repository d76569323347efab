package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.Selection;

/**
 * The arguments of {@link TypedArray#slice}. They follow NumPy: a negative position counts from the
 * end, a range leaves out its stop, and a range's bounds are clamped to the axis.
 */
public final class Indices {
  private static final Index ALL = step(1);

  private Indices() {}

  /**
   * Takes a whole axis, like {@code :}.
   *
   * @return the new index
   */
  public static Index all() {
    return ALL;
  }

  /**
   * Takes one position and drops the axis.
   *
   * @param position the position
   * @return the new index
   */
  public static Index at(long position) {
    return new Selection.At(position);
  }

  /**
   * Takes {@code start:stop}.
   *
   * @param start the first position
   * @param stop the position that ends it
   * @return the new index
   */
  public static Index range(long start, long stop) {
    return range(start, stop, 1);
  }

  /**
   * Takes {@code start:stop:step}. {@link Long#MIN_VALUE} and {@link Long#MAX_VALUE} are open ends.
   *
   * @param start the first position
   * @param stop the position that ends it
   * @param step the distance between positions
   * @return the new index
   * @throws IllegalArgumentException if the step is 0
   */
  public static Index range(long start, long stop, long step) {
    if (step == 0) {
      throw new IllegalArgumentException("the step of a slice cannot be 0");
    }
    return new Selection.Range(start, stop, step);
  }

  /**
   * Takes {@code start:}.
   *
   * @param start the first position
   * @return the new index
   */
  public static Index from(long start) {
    return range(start, Long.MAX_VALUE);
  }

  /**
   * Takes {@code :stop}.
   *
   * @param stop the position that ends it
   * @return the new index
   */
  public static Index to(long stop) {
    return range(0, stop);
  }

  /**
   * Takes {@code ::step}. A negative step starts at the end.
   *
   * @param step the distance between positions
   * @return the new index
   */
  public static Index step(long step) {
    return step < 0 ? range(-1, Long.MIN_VALUE, step) : range(0, Long.MAX_VALUE, step);
  }

  /**
   * Takes positions 0, 2, 4 and so on.
   *
   * @return the new index
   */
  public static Index even() {
    return step(2);
  }

  /**
   * Takes positions 1, 3, 5 and so on.
   *
   * @return the new index
   */
  public static Index odd() {
    return range(1, Long.MAX_VALUE, 2);
  }

  /**
   * Takes a whole axis in reverse.
   *
   * @return the new index
   */
  public static Index flip() {
    return step(-1);
  }

  /**
   * Takes these positions, in this order. Unlike in NumPy, the result is a view, and picks on
   * several axes act on each axis separately.
   *
   * @param positions the positions, which may repeat
   * @return the new index
   */
  public static Index pick(long... positions) {
    return new Selection.Pick(positions.clone());
  }

  /**
   * Adds an axis of extent 1.
   *
   * @return the new index
   */
  public static Index newAxis() {
    return Selection.Marker.NEW_AXIS;
  }

  /**
   * Takes all of the axes that the other indices leave. A slice may have one.
   *
   * @return the new index
   */
  public static Index ellipsis() {
    return Selection.Marker.ELLIPSIS;
  }
}
