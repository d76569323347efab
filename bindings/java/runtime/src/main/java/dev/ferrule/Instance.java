package dev.ferrule;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INSTANCE;

import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Calls;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.internal.marshal.Hosts;
import dev.ferrule.internal.marshal.Members;
import dev.ferrule.internal.marshal.Types;

/**
 * An object of a module's class. A generated wrapper has a subclass for each class. Without one,
 * call its members through the module: {@code module.call("Tracker.push", tracker, frame)}.
 *
 * <p>Each arrival from native code is a wrapper of its own, except that an object of your own
 * subclass comes back as itself.
 */
public class Instance implements AutoCloseable {
  /**
   * What makes this an object of a host's own subclass.
   *
   * @param object the instance itself, unlike a stand-in that would keep this from the collector
   * @param subclass is cached only while something refers to it
   */
  private record Host(long object, Handle subclass) {}

  /** Only a host's object ever gets another. */
  Handle handle;

  final int type;

  /** With the type, the object's identity while it is open. */
  private final long address;

  private Host host;

  /** Of a face of a host's object: that, whose overrides a call may need after a close. */
  private Instance original;

  private Instance(Handle handle, int type, long address) {
    this.handle = handle;
    this.type = type;
    this.address = address;
  }

  /**
   * Makes a subclass's face of an object. Closing either closes both.
   *
   * @param plain the object as the runtime gave it
   */
  protected Instance(Instance plain) {
    this(plain.handle, plain.type, plain.address);
    original = plain.isHost() ? plain : plain.original;
  }

  /** Takes over a reference to an instance. */
  static Instance adopt(long object) {
    if (!(Hosts.find(object) instanceof Instance own)) {
      return wrap(object);
    }
    try {
      own.reopen();
      return own;
    } finally {
      Calls.release(object);
    }
  }

  private static Instance wrap(long object) {
    int type = Native.ferrule_object_type(object);
    long address = type == 0 ? object : Native.ferrule_instance_data(object, type);
    Instance plain = new Instance(new Handle(FERRULE_INSTANCE, object), type, address);
    Instance face = Types.specialize(type, plain);
    return face == plain && Members.has(type, "__getstate__") ? new SerialInstance(plain) : face;
  }

  /** Has native code call this new object's overrides, and give it back as itself. */
  final void attach(Handle subclass) {
    host = new Host(handle.checkOpen(), subclass);
    Hosts.attach(this, handle, subclass);
  }

  final boolean isHost() {
    return host != null;
  }

  /** Gives a closed host's object a new reference, while the caller has one to the instance. */
  private void reopen() {
    if (!handle.isClosed()) {
      return;
    }
    synchronized (host) {
      if (handle.isClosed()) {
        Native.ferrule_object_retain(host.object);
        Handle fresh = new Handle(FERRULE_INSTANCE, host.object);
        fresh.attach(this);
        handle = fresh;
      }
    }
  }

  /** {@return another owner of the same object, which is closed separately} */
  public Instance retain() {
    Handle own = handle;
    return wrap(Hosts.isAttached(own) ? Hosts.hold(own) : Frame.retain(own));
  }

  /** {@return whether this has been closed} */
  public final boolean isClosed() {
    return handle.isClosed();
  }

  /**
   * Ends this wrapper. The object is destroyed once no other owner or call needs it. An object of
   * your own subclass is open again whenever native code that still holds it hands it back, or
   * calls an override.
   */
  @Override
  public final void close() {
    handle.close();
  }

  /**
   * Tells whether two wrappers hold one object, or objects that their class's {@code __eq__} finds
   * equal. A closed wrapper equals only itself.
   */
  @Override
  public boolean equals(Object other) {
    if (this == other) {
      return true;
    }
    if (!(other instanceof Instance that) || isClosed() || that.isClosed()) {
      return false;
    }
    return (type == that.type && address == that.address)
        || Boolean.TRUE.equals(Members.callIfFits(type, "__eq__", this, that));
  }

  /** Gives the class's {@code __hash__}, or else a hash that agrees with {@link #equals}. */
  @Override
  public int hashCode() {
    if (Members.callIfFits(type, "__hash__", this) instanceof Number hash) {
      return Long.hashCode(hash.longValue());
    }
    return Members.has(type, "__eq__") ? 0 : Long.hashCode(address);
  }

  /** Gives the class's {@code __str__} or {@code __repr__}, or else its key. */
  @Override
  public String toString() {
    String key = type == 0 ? "Instance" : Types.declaration(type).key();
    if (isClosed()) {
      return key + " (closed)";
    }
    if (Members.callIfFits(type, "__str__", this) instanceof String text) {
      return text;
    }
    return Members.callIfFits(type, "__repr__", this) instanceof String text ? text : key;
  }
}
