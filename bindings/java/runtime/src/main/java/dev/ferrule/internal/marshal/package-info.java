/** Turns Java's objects into native values, and back. */
package dev.ferrule.internal.marshal;
