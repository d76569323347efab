/**
 * Ferrule's runtime: {@link dev.ferrule.FerruleModule}, {@link dev.ferrule.PackedFunc} and {@link
 * dev.ferrule.NDArray}.
 *
 * <p>Each wrapper owns a reference to a native object. Closing it is idempotent, never blocks, and
 * is safe while other threads use it. What is never closed is released once it is collected.
 */
package dev.ferrule;
