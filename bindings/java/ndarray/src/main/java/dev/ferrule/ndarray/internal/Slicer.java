package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Index;
import dev.ferrule.ndarray.Shape;
import java.util.Arrays;
import java.util.Objects;

/** Builds the geometry of a view, axis by axis. */
final class Slicer {
  private final Geometry source;
  private final long[] extents;
  private final long[] strides;
  private long[][] picks;
  private long origin;
  private int built;

  Slicer(Geometry source, int rank) {
    this.source = source;
    this.extents = new long[rank];
    this.strides = new long[rank];
    this.origin = source.origin;
  }

  static Geometry slice(Geometry source, Index[] indices) {
    int rank = source.extents.length;
    int named = 0;
    int newRank = rank;
    int ellipses = 0;
    for (Index index : indices) {
      if (Objects.requireNonNull(index, "index") == Selection.Marker.ELLIPSIS) {
        ellipses++;
      } else if (index == Selection.Marker.NEW_AXIS) {
        newRank++;
      } else {
        named++;
        newRank -= index instanceof Selection.At ? 1 : 0;
      }
    }
    if (ellipses > 1) {
      throw new IllegalArgumentException("a slice can have only one ellipsis");
    }
    if (named > rank) {
      throw source.wrongCount(named);
    }

    Slicer view = new Slicer(source, newRank);
    int axis = 0;
    for (Index index : indices) {
      if (index instanceof Selection.At at) {
        view.move(view.offset(axis++, at.position()));
      } else if (index instanceof Selection.Range range) {
        view.range(axis++, range);
      } else if (index instanceof Selection.Pick pick) {
        view.pick(axis++, pick.positions());
      } else if (index == Selection.Marker.NEW_AXIS) {
        view.add(1, 1);
      } else {
        for (int i = named; i < rank; i++) {
          view.keep(axis++);
        }
      }
    }
    while (axis < rank) {
      view.keep(axis++);
    }
    return view.build();
  }

  void move(long offset) {
    origin += offset;
  }

  void keep(int axis) {
    long[] table = source.picks(axis);
    if (table == null) {
      add(source.extents[axis], source.strides[axis]);
    } else {
      add(table);
    }
  }

  Geometry build() {
    Shape shape = Shape.of(extents);
    return shape.size() == 0
        ? Geometry.contiguous(shape, 0)
        : new Geometry(shape, strides, picks, origin);
  }

  private void range(int axis, Selection.Range range) {
    long first = range.first(source.extents[axis]);
    long count = range.count(source.extents[axis]);
    if (source.picks(axis) != null) {
      long[] table = new long[(int) count];
      Arrays.setAll(table, i -> source.offset(axis, first + i * range.step()));
      add(table);
    } else {
      move(source.offset(axis, first));
      // A step that is never taken may be large enough to overflow.
      add(count, source.strides[axis] * (count > 1 ? range.step() : 1));
    }
  }

  private void pick(int axis, long[] positions) {
    add(Arrays.stream(positions).map(position -> offset(axis, position)).toArray());
  }

  private long offset(int axis, long position) {
    long extent = source.extents[axis];
    if (position < -extent || position >= extent) {
      throw source.outside(axis, position);
    }
    return source.offset(axis, position < 0 ? position + extent : position);
  }

  private void add(long extent, long stride) {
    extents[built] = extent;
    strides[built++] = stride;
  }

  private void add(long[] table) {
    if (picks == null) {
      picks = new long[extents.length][];
    }
    picks[built] = table;
    add(table.length, 0);
  }
}
