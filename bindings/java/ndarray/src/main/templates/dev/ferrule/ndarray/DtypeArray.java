// #each dtypes if primitive
package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.$Type$Window;
import dev.ferrule.ndarray.internal.Dense$Dtype$Array;
import dev.ferrule.ndarray.internal.Nesting;
import dev.ferrule.ndarray.internal.Store;

/**
 * An n-dimensional array of $dtype$, whose elements Java holds in a {@code $type$}.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface $Dtype$Array extends TypedArray<$Boxed$, $Dtype$Array> {
  /** Returns a zeroed array on the heap. */
  static $Dtype$Array ofShape(long... extents) {
    return ofShape(Shape.of(extents));
  }

  /** Returns a zeroed array on the heap. */
  static $Dtype$Array ofShape(Shape shape) {
    return wrap($Stored$DataBuffer.allocate(shape.size()), shape);
  }

  /** Returns an array of rank 0. */
  static $Dtype$Array scalarOf($type$ value) {
    $Dtype$Array scalar = ofShape();
    scalar.set$Type$(value);
    return scalar;
  }

  /** Returns an array of rank 1 with a copy of these values. */
  static $Dtype$Array vectorOf($type$... values) {
    $Dtype$Array vector = ofShape(values.length);
    vector.write(values);
    return vector;
  }

  /**
   * Returns a copy of nested Java arrays, such as a {@code $type$[][]}.
   *
   * @throws IllegalArgumentException if they are ragged, or hold another type
   */
  static $Dtype$Array copyOf(Object[] nested) {
    return Nesting.from(nested, $type$.class, $Dtype$Array::ofShape);
  }

  /** Returns an array that shares the elements of a buffer of the same size, in row-major order. */
  static $Dtype$Array wrap($Stored$DataBuffer buffer, Shape shape) {
    // #if LAYOUT
    $Type$Window window = ($Type$Window) DataLayouts.$LAYOUT$.applyTo(buffer);
    // #endif
    // #if !LAYOUT
    $Type$Window window = ($Type$Window) buffer;
    // #endif
    return new Dense$Dtype$Array(window.store(), window.shaped(shape), window.isReadOnly());
  }

  /** Returns an element, given one coordinate for each axis. */
  $type$ get$Type$(long... coordinates);

  /** Sets an element, given one coordinate for each axis. */
  void set$Type$($type$ value, long... coordinates);

  /** Copies the elements, in row-major order, to a Java array of the same size. */
  default void read($type$[] target) {
    read($Type$DataBuffer.wrap(target));
  }

  /** Sets the elements, in row-major order, from a Java array of the same size. */
  default void write($type$[] source) {
    write($Type$DataBuffer.wrap(source));
  }

  /** Returns a copy of the elements, in row-major order. */
  default $type$[] toArray() {
    $type$[] values = new $type$[Store.arrayLength(size())];
    read(values);
    return values;
  }

  // #if Wide
  /** Returns an element's unsigned value, where {@link #get$Type$} gives its bits. */
  default $wide$ get$Wide$(long... coordinates) {
    return $Boxed$.toUnsigned$Wide$(get$Type$(coordinates));
  }

  /**
   * Sets an element to an unsigned value, where {@link #set$Type$} takes its bits.
   *
   * @throws ArithmeticException if $dtype$ cannot hold the value
   */
  default void set$Wide$($wide$ value, long... coordinates) {
    if (value >>> $Boxed$.SIZE != 0) {
      throw new ArithmeticException(value + " is out of range for $dtype$");
    }
    set$Type$(($type$) value, coordinates);
  }

  /** Returns an array of rank 0 with an unsigned value, as {@link #set$Wide$} takes it. */
  static $Dtype$Array scalarOf($wide$ value) {
    return vectorOf(value).get(0);
  }

  /** Returns an array of rank 1 with unsigned values, as {@link #set$Wide$} takes them. */
  static $Dtype$Array vectorOf($wide$... values) {
    $Dtype$Array vector = ofShape(values.length);
    for (int i = 0; i < values.length; i++) {
      vector.set$Wide$(values[i], i);
    }
    return vector;
  }
  // #endif
}
