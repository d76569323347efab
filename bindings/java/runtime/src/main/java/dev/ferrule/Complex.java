package dev.ferrule;

import java.io.Serializable;

/**
 * A complex number, and so an element of a {@link TComplex64} or a {@link TComplex128}.
 *
 * @param real the real part
 * @param imaginary the imaginary part
 * @serial exclude
 */
public record Complex(double real, double imaginary) implements Serializable {
  /** Returns the number as in {@code 1.0-2.0i}. */
  @Override
  public String toString() {
    return real + (Double.compare(imaginary, 0.0) < 0 ? "" : "+") + imaginary + "i";
  }
}
