/** The imports of the C API, and what JNI adds to it. */
package dev.ferrule.internal.jni;
