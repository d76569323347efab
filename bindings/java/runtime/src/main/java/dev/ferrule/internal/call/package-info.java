/** The native memory of a call in progress, and its errors. */
package dev.ferrule.internal.call;
