package dev.ferrule.spi;

import dev.ferrule.Instance;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A wrapper's connection to its module, made while its class is initialised.
 *
 * <p>Linking never throws, since the JVM would report that once and then hide the cause. If the
 * module cannot be loaded, or any function does not match, every call throws instead.
 *
 * <p>Only Ferrule implements this; it may gain methods.
 */
public interface Library {
  /** The version of this package. */
  int VERSION = 2;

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
   * Loads the library of a package that a wrapper depends on.
   *
   * @param wrapper one of the wrapper's classes
   * @param required the name of the class that loads the other package's library
   * @throws NoClassDefFoundError if that package is missing
   */
  static void require(Class<?> wrapper, String required) {
    Linker.require(wrapper, required);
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

  /**
   * Has the errors of a declared exception class arrive as a generated class.
   *
   * @param key the declared class's key
   * @param factory makes an exception from its message
   */
  void exception(String key, Function<String, ? extends Throwable> factory);

  /**
   * Reads a constant, whose arrays then belong to no scope.
   *
   * @param <T> its type
   * @param read calls its function
   * @return its value
   */
  <T> T constant(Supplier<T> read);

  /**
   * Gives an option's default, as the loaded module has it.
   *
   * @param key the key of the declared options
   * @param name the option's name
   * @return a plain value, which the caller owns, or null if there is none
   */
  Object defaultOf(String key, String name);

  /**
   * Gives an instance as a generated class, which its Java class need not extend.
   *
   * @param <T> the generated class
   * @param key the declared class's key
   * @param codec the class's codec
   * @param instance any instance
   * @return the instance, or a face of it; closing either closes both
   * @throws ClassCastException if the object is not of that class, or of one derived from it
   */
  <T> T cast(String key, Codec<T> codec, Instance instance);

  /**
   * Gives what an object stream holds in place of an instance. Reading that loads this library.
   *
   * @param instance an object of one of its classes
   * @return the replacement
   */
  Object serialForm(Instance instance);
}
