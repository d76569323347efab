/** The memory of tensors, and the views of it. */
package dev.ferrule.internal.array;
