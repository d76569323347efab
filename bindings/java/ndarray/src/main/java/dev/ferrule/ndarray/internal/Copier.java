package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Copies between any two geometries, as the fewest and longest runs of evenly spaced elements.
 *
 * @param <T> the type of an element
 */
public final class Copier<T> {
  /** The length of a run in a tile: few enough cache lines that they last until the next run. */
  private static final int STRIP = 128;

  /** A run shorter than this costs more to start than to copy. */
  private static final int SHORT_RUN = 16;

  /** One loop of the copy. {@code axis} matters only for picked positions, which have no step. */
  private record Loop(int axis, long count, long fromStep, long toStep) {}

  private static final Loop ONCE = new Loop(0, 1, 1, 1);

  private final Store<T> source;
  private final Geometry from;
  private final Store<T> target;
  private final Geometry to;
  private final List<Loop> outer = new ArrayList<>();
  private Loop across = ONCE;
  private Loop run = ONCE;

  private Copier(Store<T> source, Geometry from, Store<T> target, Geometry to) {
    this.source = source;
    this.from = from;
    this.target = target;
    this.to = to;
  }

  /** Copies every element, as if the source were copied first. */
  public static <T> void copy(Store<T> source, Geometry from, Store<T> target, Geometry to) {
    Shape shape = to.shape();
    checkShapes(from.shape(), shape);
    if (shape.size() == 0) {
      return;
    }
    boolean mayOverlap =
        source == target
            ? from.lowest() < to.end() && to.lowest() < from.end()
            : source.mayShareMemory(target);
    if (mayOverlap && !(from.isContiguous() && to.isContiguous() && target.canMove(source))) {
      Store<T> scratch = source.scratch(shape.size());
      Geometry dense = Geometry.contiguous(shape, 0);
      copyApart(source, from, scratch, dense);
      copyApart(scratch, dense, target, to);
    } else {
      copyApart(source, from, target, to);
    }
  }

  private static <T> void copyApart(Store<T> source, Geometry from, Store<T> target, Geometry to) {
    if (from.isContiguous() && to.isContiguous()) {
      target.copy(source, from.origin, 1, to.origin, 1, to.shape().size());
    } else {
      Copier<T> copier = new Copier<>(source, from, target, to);
      copier.plan();
      copier.loop(0, from.origin, to.origin);
    }
  }

  private static void checkShapes(Shape source, Shape target) {
    if (!source.equals(target)) {
      throw new IllegalArgumentException("cannot copy shape " + source + " into shape " + target);
    }
  }

  private void plan() {
    List<Loop> strided = new ArrayList<>();
    for (int axis = 0; axis < to.extents.length; axis++) {
      Loop loop = new Loop(axis, to.extents[axis], from.strides[axis], to.strides[axis]);
      if (isPicked(loop)) {
        outer.add(loop);
      } else if (loop.count > 1) {
        strided.add(loop);
      }
    }
    strided.sort(Comparator.comparingLong(loop -> -Math.abs(loop.toStep)));
    merge(strided);
    if (!strided.isEmpty()) {
      run = strided.remove(strided.size() - 1);
    }
    if (!strided.isEmpty()) {
      tile(strided);
    }
    outer.addAll(strided);
  }

  /** Joins each loop to the next where, on both sides, one carries on from the other. */
  private static void merge(List<Loop> loops) {
    for (int i = loops.size() - 1; i > 0; i--) {
      Loop outside = loops.get(i - 1);
      Loop inside = loops.get(i);
      if (outside.fromStep == inside.fromStep * inside.count
          && outside.toStep == inside.toStep * inside.count) {
        long count = outside.count * inside.count;
        loops.set(i - 1, new Loop(inside.axis, count, inside.fromStep, inside.toStep));
        loops.remove(i);
      }
    }
  }

  /** Takes a second loop into the tile if the run alone would be short, or skip through memory. */
  private void tile(List<Loop> others) {
    Loop nearest = others.get(others.size() - 1);
    if (run.count < SHORT_RUN && nearest.count > run.count) {
      across = run;
      run = nearest;
      others.remove(nearest);
      return;
    }
    Loop densest = others.stream().min(Comparator.comparingLong(Copier::reach)).orElseThrow();
    if (reach(densest) < reach(run)) {
      across = densest;
      others.remove(densest);
    }
  }

  private static long reach(Loop loop) {
    return Math.abs(loop.fromStep);
  }

  private boolean isPicked(Loop loop) {
    return from.picks(loop.axis) != null || to.picks(loop.axis) != null;
  }

  private void loop(int depth, long fromAt, long toAt) {
    if (depth == outer.size()) {
      copyTiles(fromAt, toAt);
      return;
    }
    Loop loop = outer.get(depth);
    boolean picked = isPicked(loop);
    for (long i = 0; i < loop.count; i++) {
      loop(
          depth + 1,
          fromAt + (picked ? from.offset(loop.axis, i) : i * loop.fromStep),
          toAt + (picked ? to.offset(loop.axis, i) : i * loop.toStep));
    }
  }

  private void copyTiles(long fromAt, long toAt) {
    long strip = across == ONCE ? run.count : STRIP;
    for (long done = 0; done < run.count; done += strip) {
      long count = Math.min(strip, run.count - done);
      for (long i = 0; i < across.count; i++) {
        long fromRun = fromAt + done * run.fromStep + i * across.fromStep;
        long toRun = toAt + done * run.toStep + i * across.toStep;
        target.copy(source, fromRun, run.fromStep, toRun, run.toStep, count);
      }
    }
  }
}
