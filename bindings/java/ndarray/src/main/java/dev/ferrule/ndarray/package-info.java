/**
 * Typed n-dimensional arrays in pure Java.
 *
 * <p>A {@link dev.ferrule.ndarray.DataBuffer} is a row of elements with 64-bit indices. A {@link
 * dev.ferrule.ndarray.TypedArray}, such as a {@link dev.ferrule.ndarray.Float32Array}, gives a
 * buffer a {@link dev.ferrule.ndarray.Shape}. Slices are views, which share their elements.
 *
 * <p>As with Java's own arrays, any number of threads may use one array, and ordering their access
 * to the same element is up to them.
 */
package dev.ferrule.ndarray;
