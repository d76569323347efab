package dev.ferrule.ndarray.internal;

import dev.ferrule.ndarray.Index;

/** The kinds of {@link Index}. */
public sealed interface Selection extends Index {
  /** One position. */
  record At(long position) implements Selection {}

  /** Evenly spaced positions, with bounds that are not yet clamped. */
  record Range(long start, long stop, long step) implements Selection {
    long first(long extent) {
      return clamp(start, extent);
    }

    long count(long extent) {
      long distance = clamp(stop, extent) - first(extent);
      int direction = Long.signum(step);
      return Long.signum(distance) == direction ? (distance - direction) / step + 1 : 0;
    }

    private long clamp(long bound, long extent) {
      long lowest = step < 0 ? -1 : 0;
      return bound < 0 ? Math.max(bound + extent, lowest) : Math.min(bound, extent + lowest);
    }
  }

  /** Listed positions. */
  record Pick(long[] positions) implements Selection {}

  /** The indices that stand for no one axis of the source. */
  enum Marker implements Selection {
    NEW_AXIS,
    ELLIPSIS
  }
}
