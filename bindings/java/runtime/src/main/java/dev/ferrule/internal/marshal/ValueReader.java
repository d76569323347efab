package dev.ferrule.internal.marshal;

import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ARRAY_VIEW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BOOL;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BYTES;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_BYTES_VIEW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_COMPLEX;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_DURATION;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ENUM;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_ERROR;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FLOAT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_FUNCTION;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INSTANCE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_INT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_LIST;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MAP;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_MODULE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_NONE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_OPTIONS;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_RECORD;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_SET;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STREAM;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STRING;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_STRING_VIEW;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_TUPLE;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_UINT;
import static dev.ferrule.internal.jni.AbiConstants.FERRULE_VARIANT;

import dev.ferrule.Complex;
import dev.ferrule.FerruleException;
import dev.ferrule.internal.call.Blobs;
import dev.ferrule.internal.call.Errors;
import dev.ferrule.internal.call.Frame;
import dev.ferrule.internal.jni.AbiConstants;
import dev.ferrule.internal.jni.Native;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** Makes Java objects of native values. A wrapper gets a reference of its own. */
public final class ValueReader {
  private ValueReader() {}

  /** Throws the frame's error, or else reads its result. */
  public static Object result(Frame frame, int status) {
    return result(frame, status, false);
  }

  /** The same. If {@code exact}, each variant is a {@link Choice}, and not just its item. */
  public static Object result(Frame frame, int status, boolean exact) {
    frame.check(status);
    return switch (frame.resultTag()) {
      case FERRULE_NONE -> null;
      case FERRULE_ARRAY -> Wrappers.get().array(frame.takeObject());
      default -> read(frame, frame.moveResult(), exact);
    };
  }

  /** Throws the frame's error, or else gives the bits of its result. */
  public static long scalar(Frame frame, int status) {
    frame.check(status);
    if (frame.resultTag() >= AbiConstants.FERRULE_FIRST_OBJECT) {
      throw new IllegalArgumentException("the function's result is not a scalar");
    }
    return frame.resultBits();
  }

  /** Reads the value at a position of the frame's stack. */
  static Object read(Frame frame, int position, boolean exact) {
    int tag = frame.tag(position);
    int extra = frame.extra(position);
    long bits = frame.bits(position);
    return switch (tag) {
      case FERRULE_ENUM -> Enums.read(Types.declaration(extra), bits);
      case FERRULE_DURATION -> duration(Double.longBitsToDouble(bits));
      case FERRULE_STRING, FERRULE_STRING_VIEW -> Blobs.readString(frame, position);
      case FERRULE_BYTES, FERRULE_BYTES_VIEW -> Blobs.readBytes(frame, position);
      case FERRULE_LIST, FERRULE_TUPLE -> list(frame, bits, exact);
      case FERRULE_SET -> new LinkedHashSet<>(list(frame, bits, exact));
      case FERRULE_MAP, FERRULE_OPTIONS -> map(items(frame, bits, exact));
      case FERRULE_RECORD -> record(extra, items(frame, bits, exact));
      case FERRULE_COMPLEX -> complex(items(frame, bits, exact));
      case FERRULE_VARIANT -> {
        Object item = items(frame, bits, exact).get(0);
        yield exact ? new Choice(extra, item) : item;
      }
      case FERRULE_STREAM -> Wrappers.get().stream(new NativeItems(retain(bits), exact));
      case FERRULE_ARRAY -> Wrappers.get().array(retain(bits));
      case FERRULE_FUNCTION -> Wrappers.get().function(retain(bits));
      case FERRULE_MODULE -> Wrappers.get().module(retain(bits));
      case FERRULE_INSTANCE -> Wrappers.get().instance(retain(bits));
      case FERRULE_ERROR -> Errors.toException(bits);
      case FERRULE_ARRAY_VIEW ->
          throw new IllegalArgumentException("Java could keep an array, so it cannot take a view");
      default -> simple(tag, bits);
    };
  }

  /** Reads none, a bool or a number. */
  static Object simple(int tag, long bits) {
    return switch (tag) {
      case FERRULE_NONE -> null;
      case FERRULE_BOOL -> bits != 0;
      case FERRULE_INT -> bits;
      case FERRULE_UINT -> unsigned(bits);
      case FERRULE_FLOAT -> Double.longBitsToDouble(bits);
      default -> throw new FerruleException("a value has the unknown tag " + tag);
    };
  }

  /** The plain value of a uint64. */
  public static Object unsigned(long bits) {
    return bits >= 0 ? (Object) bits : BigInteger.valueOf(bits & Long.MAX_VALUE).setBit(63);
  }

  private static long retain(long object) {
    Native.ferrule_object_retain(object);
    return object;
  }

  private static List<Object> list(Frame frame, long object, boolean exact) {
    List<Object> numbers = Blocks.read(frame, object);
    return numbers == null ? items(frame, object, exact) : numbers;
  }

  private static List<Object> items(Frame frame, long object, boolean exact) {
    int start = frame.size();
    long values = Native.ferrule_object_items(object, frame.out());
    frame.pushAll(values, frame.getLong(frame.out()));
    int end = frame.size();
    List<Object> items = new ArrayList<>(end - start);
    for (int position = start; position < end; position++) {
      items.add(read(frame, position, exact));
    }
    frame.truncate(start);
    return items;
  }

  private static Map<Object, Object> map(List<Object> items) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < items.size(); i += 2) {
      map.put(items.get(i), items.get(i + 1));
    }
    return map;
  }

  private static Map<String, Object> record(int type, List<Object> items) {
    List<String> fields = Types.declaration(type).fields();
    Map<String, Object> record = new LinkedHashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      record.put(fields.get(i), items.get(i));
    }
    return record;
  }

  private static Complex complex(List<Object> parts) {
    return new Complex((Double) parts.get(0), (Double) parts.get(1));
  }

  private static Duration duration(double seconds) {
    if (!(Math.abs(seconds) <= Long.MAX_VALUE)) {
      throw new ArithmeticException("a Duration cannot hold " + seconds + " seconds");
    }
    double whole = Math.floor(seconds);
    return Duration.ofSeconds((long) whole, Math.round((seconds - whole) * 1e9));
  }
}
