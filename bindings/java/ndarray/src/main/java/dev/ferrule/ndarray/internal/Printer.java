package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Shape;
import java.util.function.Function;

/** Writes an array as text, a row to a line. */
final class Printer {
  /** The most elements that are shown. A larger array shows the ends of each axis. */
  private static final int MOST = 1000;

  private static final int EDGE = 3;

  private final StringBuilder text = new StringBuilder();
  private final Shape shape;
  private final Function<long[], String> element;
  private final long[] at;
  private int shown;

  private Printer(Shape shape, Function<long[], String> element) {
    this.shape = shape;
    this.element = element;
    this.at = new long[shape.rank()];
  }

  static String print(String dtypeName, Shape shape, Function<long[], String> element) {
    if (shape.size() == 0) {
      return dtypeName + shape + " []";
    }
    Printer printer = new Printer(shape, element);
    printer.append(0);
    return dtypeName + shape + (shape.rank() > 1 ? "\n" : " ") + printer.text;
  }

  private void append(int axis) {
    if (axis == at.length) {
      text.append(element.apply(at));
      shown++;
      return;
    }
    long extent = shape.extent(axis);
    String separator = axis == at.length - 1 ? ", " : ",\n" + " ".repeat(axis + 1);
    text.append('[');
    for (long i = 0; i < extent; i++) {
      text.append(i == 0 ? "" : separator);
      if (shown == MOST) {
        text.append("...");
        break;
      }
      if (i == EDGE && extent > 2 * EDGE && shape.size() > MOST) {
        text.append("...").append(separator);
        i = extent - EDGE;
      }
      at[axis] = i;
      append(axis + 1);
    }
    text.append(']');
  }
}
