/** Loads modules and plug-ins, and finds their functions. */
package dev.ferrule.internal.modules;
