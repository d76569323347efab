package dev.ferrule.internal.lifetime;

import dev.ferrule.internal.jni.AbiConstants;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;

/**
 * Owns one reference to a native object, until it is closed or collected. Wrappers that share a
 * handle end together. Its address is safe to use only while it is among a frame's {@link Hazards}.
 */
public final class Handle {
  private static final VarHandle OBJECT;

  static {
    try {
      OBJECT = MethodHandles.lookup().findVarHandle(Handle.class, "object", long.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  /** The tag of a value that holds this object. */
  public final int tag;

  /** Names this reference among the {@link Hazards}. */
  public final long id;

  private final Cleanup cleanup;
  private volatile long object;

  /** What a wrapper keeps only while this is open, or null. */
  public volatile Object attachment;

  /** Takes over a reference to {@code object}. */
  public Handle(int tag, long object) {
    this(tag, object, 0);
  }

  /** Takes over a reference to {@code object}, which keeps memory alive that the meter lacks. */
  public Handle(int tag, long object, long unmeteredBytes) {
    NativeReference reference = new NativeReference(object);
    this.tag = tag;
    this.id = reference.id;
    this.object = object;
    this.cleanup = NativeMemory.register(this, unmeteredBytes, reference);
  }

  public boolean isClosed() {
    return object == 0;
  }

  /** Throws if this is closed. The address may dangle at once unless the caller protects it. */
  public long checkOpen() {
    long address = object;
    if (address == 0) {
      throw closed();
    }
    return address;
  }

  /** Sets the attachment, unless a close has come or comes meanwhile. */
  public void attach(Object value) {
    attachment = value;
    if (isClosed()) {
      attachment = null;
    }
  }

  /** Ends this reference now, or leaves that to the last call that is using it. Never blocks. */
  public void close() {
    if ((long) OBJECT.getAndSet(this, 0L) != 0) {
      attachment = null;
      cleanup.run();
      Reference.reachabilityFence(this);
    }
  }

  /** Cheaper than the identity's, for a scope's set. */
  @Override
  public int hashCode() {
    return Long.hashCode(id);
  }

  private IllegalStateException closed() {
    String what =
        switch (tag) {
          case AbiConstants.FERRULE_ARRAY -> "array";
          case AbiConstants.FERRULE_FUNCTION -> "function";
          case AbiConstants.FERRULE_MODULE -> "module";
          case AbiConstants.FERRULE_STREAM -> "stream";
          default -> "object";
        };
    return new IllegalStateException("the " + what + " is closed");
  }
}
