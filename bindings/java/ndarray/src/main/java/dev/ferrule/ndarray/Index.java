package dev.ferrule.ndarray;

import dev.ferrule.ndarray.internal.Selection;

/** What {@link TypedArray#slice} takes from one axis. {@link Indices} makes them. */
public sealed interface Index permits Selection {}
