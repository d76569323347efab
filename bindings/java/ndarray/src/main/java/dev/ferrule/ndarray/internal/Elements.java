package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Shape;
import java.util.Iterator;
import java.util.function.Function;

/** Iteration over the coordinates of a shape. */
public final class Elements {
  private Elements() {}

  /** Returns what {@code element} gives for each of a shape's coordinates, as it is asked for. */
  public static <E> Iterable<E> at(Shape shape, Function<long[], E> element) {
    return () ->
        new Iterator<>() {
          private final Iterator<long[]> coordinates = shape.coordinates().iterator();

          @Override
          public boolean hasNext() {
            return coordinates.hasNext();
          }

          @Override
          public E next() {
            return element.apply(coordinates.next());
          }
        };
  }
}
