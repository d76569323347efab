package dev.ferrule;

import dev.ferrule.spi.Library;
import java.util.List;
import java.util.function.Supplier;

/** What belongs to the whole process: named functions, plug-ins and the count of live objects. */
public final class Ferrule {
  /**
   * What is alive in the native runtime, apart from loaded libraries' modules and functions.
   *
   * @param objects how many objects
   * @param bytes the array memory that they own
   */
  public record Live(long objects, long bytes) {}

  private Ferrule() {}

  /** {@return what is alive now, including what waits for the garbage collector} */
  public static Live live() {
    for (Frame frame : Frames.all()) {
      frame.guards.runDeferred();
    }
    List<?> counts = (List<?>) PackedFunc.callBuiltin("ferrule.live");
    return new Live((Long) counts.get(0), (Long) counts.get(1));
  }

  /**
   * Keeps a function under a name, for modules to look up. It replaces any earlier one.
   *
   * @param name the name
   * @param function the function, which the caller may then close; null removes the name
   */
  public static void registerFunction(String name, PackedFunc function) {
    try (Frame frame = Frame.open()) {
      long object = function == null ? 0 : frame.guard(function.handle);
      frame.check(Native.ferrule_function_register(Utf8.terminated(name), object, frame.result()));
    }
  }

  /**
   * Finds a registered function.
   *
   * @param name its name
   * @return a new owner of the function
   * @throws FerruleException if there is none
   */
  public static PackedFunc lookupFunction(String name) {
    try (Frame frame = Frame.open()) {
      frame.check(Native.ferrule_function_lookup(Utf8.terminated(name), frame.result()));
      return new PackedFunc(frame.takeObject());
    }
  }

  /**
   * Finds the plug-in that loads a kind of file.
   *
   * @param format the files' extension, such as {@code "onnx"}
   * @return a new owner of the plug-in's module
   */
  public static FerruleModule plugin(String format) {
    Plugins.add(format);
    return (FerruleModule) PackedFunc.callBuiltin("ferrule.plugin", format);
  }

  /**
   * Connects a generated wrapper to its module. It is there for {@link Library}'s factories.
   *
   * @param version the version of the interface that the wrapper was generated for
   * @param module gives the module
   * @return the connection
   * @hidden
   */
  public static Library link(int version, Supplier<FerruleModule> module) {
    return new LinkedLibrary(version, module);
  }
}
