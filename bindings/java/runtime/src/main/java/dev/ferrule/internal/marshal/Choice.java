package dev.ferrule.internal.marshal;

/**
 * A variant between a generated wrapper and native code. Any other caller sees only the item.
 *
 * @param position which alternative it is
 * @param item the plain value
 */
public record Choice(int position, Object item) {}
