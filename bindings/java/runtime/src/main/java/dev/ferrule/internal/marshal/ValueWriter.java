package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MAX_NESTING;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_NONE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;

import dev.ferrule.Callback;
import dev.ferrule.internal.array.ArrayImports;
import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.call.Blobs;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.ndarray.TypedArray;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/** Pushes Java objects on a frame as native values. It checks no types: the callee does. */
public final class ValueWriter {
  private ValueWriter() {}

  /** Pushes one argument. Only an argument, not an item, may be a view of an array. */
  public static void push(Frame frame, Object value) {
    ArrayView view = Wrappers.get().viewOf(value);
    if (view != null) {
      view.push(frame);
    } else {
      push(frame, value, 0);
    }
  }

  private static void push(Frame frame, Object value, int depth) {
    if (value == null) {
      frame.push(FERRULE_NONE, 0, 0);
    } else if (value instanceof Number number) {
      pushNumber(frame, number);
    } else if (value instanceof Boolean flag) {
      frame.push(FERRULE_BOOL, 0, flag ? 1 : 0);
    } else if (value instanceof String text) {
      Blobs.pushString(frame, text);
    } else if (value instanceof byte[] bytes) {
      Blobs.pushBytes(frame, bytes);
    } else {
      pushObject(frame, value, depth);
    }
  }

  private static void pushObject(Frame frame, Object value, int depth) {
    ArrayView view = Wrappers.get().viewOf(value);
    Handle handle = value instanceof Handle own ? own : Wrappers.get().handleOf(value);
    if (view != null) {
      frame.push(FERRULE_ARRAY, 0, frame.temporary(view.newReference()));
    } else if (handle != null && Hosts.isAttached(handle)) {
      // The value may outlive the caller's own reference, as a callback's result does.
      frame.push(handle.tag, 0, frame.temporary(Hosts.hold(handle)));
    } else if (handle != null && depth == 0) {
      frame.push(handle);
    } else if (handle != null) {
      // Every release reads every hazard, so a list's items must not each have one.
      frame.push(handle.tag, 0, frame.temporary(Frame.retain(handle)));
    } else if (value instanceof TypedArray<?, ?> array) {
      frame.push(FERRULE_ARRAY, 0, frame.temporary(ArrayImports.copyOf(array)));
    } else if (value instanceof Callback callback) {
      Callbacks.create(frame, callback);
      frame.moveResult();
    } else if (value instanceof Optional<?> optional) {
      push(frame, optional.orElse(null), depth);
    } else if (value instanceof Enum<?> || value instanceof Record) {
      push(frame, GeneratedTypes.pack(value).orElseThrow(() -> unsupported(value)), depth);
    } else {
      pushContainer(frame, value, depth + 1);
    }
  }

  private static void pushNumber(Frame frame, Number number) {
    if (number instanceof Long
        || number instanceof Integer
        || number instanceof Short
        || number instanceof Byte) {
      frame.push(FERRULE_INT, 0, number.longValue());
    } else if (number instanceof Double || number instanceof Float) {
      frame.push(FERRULE_FLOAT, 0, Double.doubleToRawLongBits(number.doubleValue()));
    } else if (!(number instanceof BigInteger integer)) {
      throw unsupported(number);
    } else if (integer.bitLength() < Long.SIZE) {
      frame.push(FERRULE_INT, 0, integer.longValue());
    } else if (integer.bitLength() == Long.SIZE && integer.signum() > 0) {
      frame.push(FERRULE_UINT, 0, integer.longValue());
    } else {
      throw new ArithmeticException("an integer does not fit in 64 bits");
    }
  }

  private static void pushContainer(Frame frame, Object container, int depth) {
    if (depth > FERRULE_MAX_NESTING) {
      throw new IllegalArgumentException(
          "lists and maps are nested more than "
              + FERRULE_MAX_NESTING
              + " deep, or one contains itself");
    }
    int start = frame.size();
    if (container instanceof Map<?, ?> map) {
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        push(frame, entry.getKey(), depth);
        push(frame, entry.getValue(), depth);
      }
    } else if (container instanceof Collection<?> items) {
      for (Object item : items) {
        push(frame, item, depth);
      }
    } else if (container.getClass().isArray()) {
      for (int i = 0, length = Array.getLength(container); i < length; i++) {
        push(frame, Array.get(container, i), depth);
      }
    } else {
      throw unsupported(container);
    }
    long items = frame.address(start);
    int count = frame.size() - start;
    frame.check(
        container instanceof Map
            ? Native.ferrule_map_create(items, count, frame.result())
            : Native.ferrule_list_create(items, count, frame.result()));
    frame.truncate(start);
    frame.moveResult();
  }

  private static IllegalArgumentException unsupported(Object value) {
    return new IllegalArgumentException(
        "a " + value.getClass().getTypeName() + " cannot be passed to native code");
  }
}
