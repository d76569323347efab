package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INSTANCE;

import dev.ferrule.Callback;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import java.lang.ref.Reference;
import java.util.HashMap;
import java.util.Map;

/**
 * Objects of Java's own subclasses of modules' classes. Such a host's object owns its instance,
 * which refers to it weakly, and strongly only through the stand-ins that native code holds.
 */
public final class Hosts {
  private static final long ATTACH = Builtins.find("ferrule.attach");
  private static final long HOLD = Builtins.find("ferrule.hold");
  private static final long SUBCLASS = Builtins.find("ferrule.subclass");

  private Hosts() {}

  /** Makes a subclass from overrides by their names or prototypes. Each takes the object first. */
  public static Handle subclass(int type, Map<String, Callback> overrides) {
    Map<String, Callback> checked = new HashMap<>();
    overrides.forEach(
        (method, code) -> {
          Callback onHost = in -> code.call(requireHost(in));
          checked.put(
              method, code instanceof Callbacks.Exact ? new Callbacks.Exact(onHost) : onHost);
        });
    try (Frame frame = Frame.open()) {
      ValueWriter.push(frame, Integer.toUnsignedLong(type));
      frame.check(Native.ferrule_function_create(Jni.HOLD, 0, 0, null, 0, frame.result()));
      frame.push(FERRULE_FUNCTION, 0, frame.temporary(frame.takeObject()));
      ValueWriter.push(frame, checked);
      frame.check(frame.call(SUBCLASS));
      return new Handle(FERRULE_INSTANCE, frame.takeObject());
    }
  }

  /** Makes {@code host} the Java side of the new instance that {@code handle} owns. */
  public static void attach(Object host, Handle handle, Handle subclass) {
    try (Frame frame = Frame.open()) {
      frame.push(handle);
      frame.push(subclass);
      long weak = Jni.weakReference(host);
      frame.check(Native.ferrule_instance_create(0, weak, Jni.DROP_WEAK, frame.result()));
      frame.moveResult();
      frame.check(frame.call(ATTACH));
    }
    handle.attach(host);
  }

  /** Whether an open handle is that of a host's object. */
  public static boolean isAttached(Handle handle) {
    return handle.tag == FERRULE_INSTANCE && handle.attachment != null;
  }

  /**
   * A new stand-in for a host's object, which the caller owns. It keeps that from the collector.
   */
  public static long hold(Handle handle) {
    Object host = handle.attachment;
    try (Frame frame = Frame.open()) {
      frame.push(handle);
      frame.check(frame.call(HOLD));
      return frame.takeObject();
    } finally {
      Reference.reachabilityFence(host);
    }
  }

  /** The host's object behind an instance, or null. */
  public static Object find(long object) {
    long weak = Native.ferrule_object_context(object, Jni.DROP_WEAK);
    return weak == 0 ? null : Jni.dereference(weak);
  }

  /** Any other wrapper would pass the call back to native code, and that to the override again. */
  private static Object[] requireHost(Object[] arguments) {
    if (!Wrappers.get().isHost(arguments[0])) {
      throw new IllegalStateException("an override was called after its object was collected");
    }
    return arguments;
  }
}
