/** Typed n-dimensional arrays in pure Java. */
@SuppressWarnings("module") // The runtime, dev.ferrule, is built after this module.
module dev.ferrule.ndarray {
  exports dev.ferrule.ndarray;
  exports dev.ferrule.ndarray.internal to
      dev.ferrule;
}
