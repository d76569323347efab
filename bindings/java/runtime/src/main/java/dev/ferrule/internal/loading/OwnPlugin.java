package dev.ferrule;

import dev.ferrule.internal.Payload;

/**
 * A package's own plug-in. It is never registered, since it may lack what other models need.
 *
 * @param wrapper a class of the package
 * @param name the plug-in's library
 */
record OwnPlugin(Class<?> wrapper, String name) {
  FerruleModule load() {
    return FerruleModule.load(new Payload(wrapper).plugin(name));
  }
}
