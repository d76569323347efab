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
  /**
   * {@return a zeroed array on the heap}
   *
   * @param extents one for each axis
   */
  static $Dtype$Array ofShape(long... extents) {
    return ofShape(Shape.of(extents));
  }

  /**
   * {@return a zeroed array on the heap}
   *
   * @param shape the extents
   */
  static $Dtype$Array ofShape(Shape shape) {
    return wrap($Stored$DataBuffer.allocate(shape.size()), shape);
  }

  /**
   * {@return an array of rank 0}
   *
   * @param value the element
   */
  static $Dtype$Array scalarOf($type$ value) {
    $Dtype$Array scalar = ofShape();
    scalar.set$Type$(value);
    return scalar;
  }

  /**
   * {@return an array of rank 1 with a copy of these values}
   *
   * @param values the elements
   */
  static $Dtype$Array vectorOf($type$... values) {
    $Dtype$Array vector = ofShape(values.length);
    vector.write(values);
    return vector;
  }

  /**
   * {@return a copy of nested Java arrays, such as a {@code $type$[][]}}
   *
   * @param nested the outermost Java array
   * @throws IllegalArgumentException if they are ragged, or hold another type
   */
  static $Dtype$Array copyOf(Object[] nested) {
    return Nesting.from(nested, $type$.class, $Dtype$Array::ofShape);
  }

  /**
   * {@return an array that shares the elements of a buffer of the same size, in row-major order}
   *
   * @param buffer the memory
   * @param shape the extents
   */
  static $Dtype$Array wrap($Stored$DataBuffer buffer, Shape shape) {
    // #if LAYOUT
    $Type$Window window = ($Type$Window) DataLayouts.$LAYOUT$.applyTo(buffer);
    // #endif
    // #if !LAYOUT
    $Type$Window window = ($Type$Window) buffer;
    // #endif
    return new Dense$Dtype$Array(window.store(), window.shaped(shape), window.isReadOnly());
  }

  /**
   * {@return an element}
   *
   * @param coordinates one for each axis
   */
  $type$ get$Type$(long... coordinates);

  /**
   * Sets an element.
   *
   * @param value the element
   * @param coordinates one for each axis
   */
  void set$Type$($type$ value, long... coordinates);

  /**
   * Copies the elements, in row-major order, to a Java array of the same size.
   *
   * @param target where to copy them
   */
  default void read($type$[] target) {
    read($Type$DataBuffer.wrap(target));
  }

  /**
   * Sets the elements, in row-major order, from a Java array of the same size.
   *
   * @param source what to copy
   */
  default void write($type$[] source) {
    write($Type$DataBuffer.wrap(source));
  }

  /** {@return a copy of the elements, in row-major order} */
  default $type$[] toArray() {
    $type$[] values = new $type$[Store.arrayLength(size())];
    read(values);
    return values;
  }

  // #if Wide
  /**
   * {@return an element's unsigned value, where {@link #get$Type$} gives its bits}
   *
   * @param coordinates one for each axis
   */
  default $wide$ get$Wide$(long... coordinates) {
    return $Boxed$.toUnsigned$Wide$(get$Type$(coordinates));
  }

  /**
   * Sets an element to an unsigned value, where {@link #set$Type$} takes its bits.
   *
   * @param value the element
   * @param coordinates one for each axis
   * @throws ArithmeticException if $dtype$ cannot hold the value
   */
  default void set$Wide$($wide$ value, long... coordinates) {
    if (value >>> $Boxed$.SIZE != 0) {
      throw new ArithmeticException(value + " is out of range for $dtype$");
    }
    set$Type$(($type$) value, coordinates);
  }

  /**
   * {@return an array of rank 0 with an unsigned value, as {@link #set$Wide$} takes it}
   *
   * @param value the element
   */
  static $Dtype$Array scalarOf($wide$ value) {
    return vectorOf(value).get(0);
  }

  /**
   * {@return an array of rank 1 with unsigned values, as {@link #set$Wide$} takes them}
   *
   * @param values the elements
   */
  static $Dtype$Array vectorOf($wide$... values) {
    $Dtype$Array vector = ofShape(values.length);
    for (int i = 0; i < values.length; i++) {
      vector.set$Wide$(values[i], i);
    }
    return vector;
  }
  // #endif
}
