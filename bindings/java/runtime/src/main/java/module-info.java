/** Calls Ferrule modules, and shares arrays with them without copying. */
module dev.ferrule {
  requires transitive dev.ferrule.ndarray;

  exports dev.ferrule;
  exports dev.ferrule.spi;
}
