package dev.ferrule;

import dev.ferrule.internal.loading.OwnPlugin;
import dev.ferrule.internal.marshal.Builtins;
import dev.ferrule.internal.modules.Modules;
import dev.ferrule.internal.modules.Plugins;
import dev.ferrule.ndarray.Indices;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serial;
import java.io.Serializable;

/**
 * What an object stream holds in place of a tensor, an instance, a module or a function. This
 * class's name is part of the stored format.
 */
final class SerialForm implements Serializable {
  @Serial private static final long serialVersionUID = 1L;

  private static final int FORMAT = 1;
  private static final int CHUNK_BYTES = 1 << 16;

  private transient Object value;

  /** The class that loads the library of a generated instance, or null. */
  private final transient Class<?> linker;

  SerialForm(Object value) {
    this(value, null);
  }

  SerialForm(Object value, Class<?> linker) {
    this.value = value;
    this.linker = linker;
  }

  /** The runtime's form of a value. The caller closes it. */
  static TUInt8 serialize(Object value) {
    return (TUInt8) Builtins.call("ferrule.serialize", value);
  }

  static Object deserialize(TUInt8 data, OwnPlugin plugin) {
    if (plugin == null) {
      try {
        return Builtins.call("ferrule.deserialize", data);
      } catch (FerruleException e) {
        // Only the runtime can tell whether the data holds a model, whose plug-in is loaded late.
        if (!Plugins.add(Plugins.ONNX)) {
          throw e;
        }
        return Builtins.call("ferrule.deserialize", data);
      }
    }
    try (FerruleModule provider = FerruleModule.load(plugin.library())) {
      Object value = Builtins.call("ferrule.deserialize", data, provider);
      if (value instanceof FerruleModule module) {
        return module.loadedBy(plugin);
      }
      return value instanceof PackedFunc function ? function.loadedBy(plugin) : value;
    }
  }

  private static OwnPlugin pluginOf(Object value) {
    if (value instanceof FerruleModule module) {
      return module.plugin;
    }
    return value instanceof PackedFunc function ? function.plugin : null;
  }

  /** For the readObject of a class that only a SerialForm may stand for. */
  static InvalidObjectException required() {
    return new InvalidObjectException("the stream was not written by Ferrule");
  }

  /**
   * Writes the format's version as a byte; the Class and the String of an {@link OwnPlugin}, or the
   * linker and null, or two nulls; the size of the runtime's form as a long; and that form.
   */
  @Serial
  private void writeObject(ObjectOutputStream out) throws IOException {
    OwnPlugin plugin = pluginOf(value);
    out.defaultWriteObject();
    out.writeByte(FORMAT);
    // A Class rather than its name, so that the reader's stream chooses the class loader.
    out.writeObject(plugin == null ? linker : plugin.wrapper());
    out.writeObject(plugin == null ? null : plugin.name());
    try (TUInt8 data = serialize(value)) {
      out.writeLong(data.size());
      for (long start = 0; start < data.size(); start += CHUNK_BYTES) {
        out.write(chunk(data, start).toArray());
      }
    } catch (IllegalArgumentException e) {
      throw (IOException) new NotSerializableException(e.getMessage()).initCause(e);
    }
  }

  @Serial
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    int format = in.readUnsignedByte();
    if (format != FORMAT) {
      throw new InvalidObjectException(
          "the stream has Ferrule's format " + format + ": use a newer dev.ferrule:ferrule");
    }
    // A tensor belongs to the graph that is being read, which may be kept beyond any scope.
    Scope scope = Scope.swap(null);
    try {
      Class<?> wrapper = (Class<?>) in.readObject();
      String name = (String) in.readObject();
      try (TUInt8 data = TUInt8.ofShape(in.readLong())) {
        for (long start = 0; start < data.size(); start += CHUNK_BYTES) {
          TUInt8 chunk = chunk(data, start);
          byte[] bytes = new byte[(int) chunk.size()];
          in.readFully(bytes);
          chunk.write(bytes);
        }
        value =
            wrapper != null && name == null
                ? Builtins.call("ferrule.deserialize", data, Modules.linkedBy(wrapper))
                : deserialize(data, name == null ? null : new OwnPlugin(wrapper, name));
      }
    } catch (RuntimeException e) {
      throw (IOException) new InvalidObjectException(e.getMessage()).initCause(e);
    } finally {
      Scope.swap(scope);
    }
  }

  @Serial
  private Object readResolve() {
    return value;
  }

  private static TUInt8 chunk(TUInt8 data, long start) {
    return data.slice(Indices.range(start, start + CHUNK_BYTES));
  }
}
