/** Finds the native files in jars, extracts them, and loads the runtime. */
package dev.ferrule.internal.loading;
