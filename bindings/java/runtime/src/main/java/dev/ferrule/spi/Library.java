package dev.ferrule.spi;

import java.util.function.Function;

/**
 * A wrapper's connection to its module, made while its class is initialised.
 *
 * <p>Nothing here throws, since the JVM would report that once and then hide the cause. If the
 * module cannot be loaded, or any function does not match, every call throws instead.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface Library {
  /** The version of this package. */
  int VERSION = 1;

  /**
   * Loads the shared library that is packed with a wrapper, or else is on {@code
   * java.library.path}.
   *
   * @param version the version of this package that the wrapper needs
   * @param wrapper one of the wrapper's classes
   * @param name the library's name, without the platform's prefix and extension
   * @param plugins the formats whose plug-ins it needs for its resources
   * @return the connection
   */
  static Library load(int version, Class<?> wrapper, String name, String... plugins) {
    return Linker.loadLibrary(version, wrapper, name, plugins);
  }

  /**
   * Connects to a module that a plug-in provides.
   *
   * @param version the version of this package that the wrapper needs
   * @param wrapper one of the wrapper's classes
   * @param format the plug-in's file extension
   * @param function the plug-in's function that gives the module
   * @return the connection
   */
  static Library ofPlugin(int version, Class<?> wrapper, String format, String function) {
    return Linker.loadFromPlugin(version, wrapper, format, function);
  }

  /**
   * Finds a function, and checks that it is what the wrapper was generated for.
   *
   * @param name the function's name
   * @param prototypes one overload, or several among which each call chooses
   * @return the function
   */
  Entry function(String name, String... prototypes);

  /**
   * Has the instances or arrays of a declared class arrive as a generated class.
   *
   * @param <B> the runtime's class
   * @param <T> the generated class
   * @param key the declared class's key
   * @param base the runtime's class
   * @param subclass the generated class
   * @param factory makes the generated face of a plain object
   * @return the class's codec
   */
  <B, T extends B> Codec<T> subclass(
      String key, Class<B> base, Class<T> subclass, Function<B, T> factory);
}
