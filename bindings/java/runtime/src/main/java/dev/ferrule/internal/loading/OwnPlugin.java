package dev.ferrule.internal.loading;

import java.nio.file.Path;

/**
 * A package's own plug-in. It is never registered, since it may lack what other models need.
 *
 * @param wrapper a class of the package
 * @param name the plug-in's library
 */
public record OwnPlugin(Class<?> wrapper, String name) {
  /** Extracts the library, and gives its path. */
  public Path library() {
    return new Payload(wrapper).plugin(name);
  }
}
