/** Decides when a native object is released: handles, hazards and the collector. */
package dev.ferrule.internal.lifetime;
