package dev.ferrule;

/** Java code that native code may keep, and call from any thread. */
@FunctionalInterface
public interface Callback {
  /**
   * Runs the code. Values are as {@link PackedFunc} describes, and the arguments may be kept.
   *
   * @param arguments the caller's arguments
   * @return the result, or null for none
   * @throws Exception anything, which reaches the outer Java caller as the same object
   */
  Object call(Object... arguments) throws Exception;
}
