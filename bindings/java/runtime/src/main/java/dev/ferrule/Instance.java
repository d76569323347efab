package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INSTANCE;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Types;

/**
 * An object of a module's class. A generated wrapper has a subclass for each class. Without one,
 * call its members through the module: {@code module.call("Tracker.push", tracker, frame)}.
 */
public class Instance implements AutoCloseable {
  final Handle handle;
  private final int type;

  private Instance(Handle handle, int type) {
    this.handle = handle;
    this.type = type;
  }

  /**
   * Makes a subclass's face of an object. Closing either closes both.
   *
   * @param plain the object as the runtime gave it
   */
  protected Instance(Instance plain) {
    this(plain.handle, plain.type);
  }

  /** Takes over a reference to an instance. */
  static Instance adopt(long object) {
    int type = Native.ferrule_object_type(object);
    return Types.specialize(type, new Instance(new Handle(FERRULE_INSTANCE, object), type));
  }

  /** {@return another owner of the same object, which is closed separately} */
  public Instance retain() {
    return adopt(Frame.retain(handle));
  }

  /** {@return whether this has been closed} */
  public final boolean isClosed() {
    return handle.isClosed();
  }

  /** Ends this wrapper. The object is destroyed once no other owner or call needs it. */
  @Override
  public final void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return (type == 0 ? "Instance" : Types.declaration(type).key())
        + (isClosed() ? " (closed)" : "");
  }
}
