package dev.ferrule;

import dev.ferrule.internal.marshal.Hosts;
import dev.ferrule.internal.marshal.Members;
import dev.ferrule.internal.marshal.Types;
import java.util.HashMap;
import java.util.Map;

/**
 * An object whose overrides are callbacks. It holds them itself, and native code does not, so that
 * one which refers to the object does not keep it from the collector.
 */
final class DynamicSubclass extends Instance {
  private final Map<String, Callback> overrides;

  private DynamicSubclass(Instance plain, Map<String, Callback> overrides) {
    super(plain);
    this.overrides = overrides;
  }

  /** Takes over an object that a constructor has just made. */
  static Instance of(Instance plain, Map<String, Callback> overrides) {
    try {
      Map<String, Callback> forwards = new HashMap<>();
      for (String name : overrides.keySet()) {
        if (!Members.has(plain.type, name + ".base")) {
          throw new IllegalArgumentException(
              Types.declaration(plain.type).key() + " has no virtual method '" + name + "'");
        }
        forwards.put(name, in -> ((DynamicSubclass) in[0]).overrides.get(name).call(in));
      }
      Instance made = new DynamicSubclass(plain, overrides);
      made.attach(Hosts.subclass(plain.type, forwards));
      return made;
    } catch (RuntimeException e) {
      plain.close();
      throw e;
    }
  }
}
