package dev.ferrule;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Cleaner;

/**
 * Owns one reference to a native object, until it is closed or collected. Wrappers that share a
 * handle end together. Only {@link Frame#guard} gives an address that is safe to use.
 */
final class Handle {
  private static final VarHandle OBJECT;

  static {
    try {
      OBJECT = MethodHandles.lookup().findVarHandle(Handle.class, "object", long.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  /** The tag of a value that holds this object. */
  final int tag;

  /** Names this reference among the {@link Guards}. */
  final long id;

  private final Cleaner.Cleanable cleanable;
  private volatile long object;

  /** What a wrapper keeps only while this is open, or null. */
  volatile Object attachment;

  /** Takes over a reference to {@code object}, which keeps {@code bytes} of memory alive. */
  Handle(int tag, long object, long bytes) {
    NativeReference reference = new NativeReference(object, bytes);
    this.tag = tag;
    this.id = reference.id;
    this.object = object;
    this.cleanable = NativeMemory.register(this, reference);
  }

  boolean isClosed() {
    return object == 0;
  }

  /** Throws if this is closed. The address may dangle at once unless the caller guards it. */
  long checkOpen() {
    long address = object;
    if (address == 0) {
      throw closed();
    }
    return address;
  }

  /** Sets the attachment, unless a close has come or comes meanwhile. */
  void attach(Object value) {
    attachment = value;
    if (isClosed()) {
      attachment = null;
    }
  }

  /** Ends this reference now, or leaves that to the last call that is using it. Never blocks. */
  void close() {
    if ((long) OBJECT.getAndSet(this, 0L) != 0) {
      attachment = null;
      cleanable.clean();
    }
  }

  /** A new reference to the object, which the caller owns. */
  long retain() {
    try (Frame frame = Frame.open()) {
      long address = frame.guard(this);
      Native.ferrule_object_retain(address);
      return address;
    }
  }

  private IllegalStateException closed() {
    String what =
        switch (tag) {
          case AbiConstants.FERRULE_ARRAY -> "array";
          case AbiConstants.FERRULE_FUNCTION -> "function";
          case AbiConstants.FERRULE_MODULE -> "module";
          default -> "object";
        };
    return new IllegalStateException("the " + what + " is closed");
  }
}
