package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_COMPLEX;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_DURATION;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_LIST;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MAP;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MAX_NESTING;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_NONE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_VARIANT;

import dev.ferrule.Callback;
import dev.ferrule.Complex;
import dev.ferrule.DType;
import dev.ferrule.internal.array.ArrayImports;
import dev.ferrule.internal.array.ArrayView;
import dev.ferrule.internal.call.Blobs;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.Native;
import dev.ferrule.internal.jni.Utf8;
import dev.ferrule.internal.lifetime.Handle;
import dev.ferrule.ndarray.TypedArray;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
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

  /** Pushes arguments in order, those by name, and then the names, whose number it gives. */
  public static int pushNamed(Frame frame, List<?> leading, Map<String, ?> named) {
    Object[] positional = leading.toArray();
    List<Map.Entry<String, ?>> entries = List.copyOf(named.entrySet());
    for (Object argument : positional) {
      push(frame, argument);
    }
    entries.forEach(entry -> push(frame, entry.getValue()));
    entries.forEach(entry -> push(frame, entry.getKey()));
    return entries.size();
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
    } else if (value instanceof Callback callback) {
      Callbacks.create(frame, callback);
      frame.moveResult();
    } else if (value instanceof TypedArray<?, ?> array) {
      frame.push(FERRULE_ARRAY, 0, frame.temporary(ArrayImports.copyOf(array)));
    } else {
      pushOther(frame, value, depth);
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

  /** Pushes a value that is no wrapper and no scalar. */
  private static void pushOther(Frame frame, Object value, int depth) {
    if (value instanceof Map<?, ?> map) {
      List<Object> pairs = new ArrayList<>(2 * map.size());
      map.forEach(
          (key, item) -> {
            pairs.add(key);
            pairs.add(item);
          });
      pushItems(frame, FERRULE_MAP, 0, pairs.toArray(), depth);
    } else if (value instanceof Collection<?> items) {
      pushArray(frame, Blocks.unboxed(items.toArray()), depth);
    } else if (value.getClass().isArray()) {
      pushArray(frame, value, depth);
    } else if (value instanceof Optional<?> optional) {
      push(frame, optional.orElse(null), depth);
    } else if (value instanceof Choice choice) {
      pushItems(frame, FERRULE_VARIANT, choice.position(), new Object[] {choice.item()}, depth);
    } else if (value instanceof Complex complex) {
      Object[] parts = {complex.real(), complex.imaginary()};
      pushItems(frame, FERRULE_COMPLEX, 0, parts, depth);
    } else if (value instanceof Duration duration) {
      frame.push(FERRULE_DURATION, 0, Double.doubleToRawLongBits(seconds(duration)));
    } else if (value instanceof Path path) {
      Blobs.pushString(frame, Utf8.text(path));
    } else {
      Optional<Object> plain = GeneratedTypes.pack(value);
      if (plain.isPresent()) {
        push(frame, plain.get(), depth);
      } else {
        HostItems.of(value).orElseThrow(() -> unsupported(value)).push(frame);
      }
    }
  }

  /** Its parts get one sign, since -1 + 0.999999999 would be far from the nearest double. */
  private static double seconds(Duration duration) {
    long borrowed = duration.isNegative() ? 1 : 0;
    return duration.getSeconds() + borrowed + (duration.getNano() - borrowed * 1e9) / 1e9;
  }

  private static void pushArray(Frame frame, Object array, int depth) {
    DType dtype = Blocks.dtypeOf(array);
    if (dtype != null) {
      Blocks.pushList(frame, array, dtype);
    } else if (array instanceof Object[] items) {
      pushItems(frame, FERRULE_LIST, 0, items, depth);
    } else {
      Object[] boxed = new Object[Array.getLength(array)];
      Arrays.setAll(boxed, i -> Array.get(array, i));
      pushItems(frame, FERRULE_LIST, 0, boxed, depth);
    }
  }

  /** Pushes a map object for the tag of a map, and else a list object. */
  private static void pushItems(Frame frame, int tag, int extra, Object[] items, int depth) {
    if (depth >= FERRULE_MAX_NESTING) {
      throw new IllegalArgumentException(
          "lists and maps are nested more than "
              + FERRULE_MAX_NESTING
              + " deep, or one contains itself");
    }
    int start = frame.size();
    for (Object item : items) {
      push(frame, item, depth + 1);
    }
    frame.check(
        tag == FERRULE_MAP
            ? Native.ferrule_map_create(frame.address(start), items.length, frame.result())
            : Native.ferrule_list_create(frame.address(start), items.length, frame.result()));
    frame.truncate(start);
    frame.moveResult(tag, extra);
  }

  private static IllegalArgumentException unsupported(Object value) {
    return new IllegalArgumentException(
        "a " + value.getClass().getTypeName() + " cannot be passed to native code");
  }
}
