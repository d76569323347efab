package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleException;
import dev.ferrule.PackedFunc;
import fixture.FixtureModule;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class ScalarTest {
  @Test
  void add() {
    assertEquals(5, FixtureModule.add(2, 3));
    assertEquals(5L, call("add", 2, 3L));
    assertNull(call("nothing"));
    assertTrue(FixtureModule.echoBool(true));
    assertEquals(false, call("echo_bool", false));
  }

  @Test
  void integerLimits() {
    assertEquals(Byte.MIN_VALUE, FixtureModule.echoInt8(Byte.MIN_VALUE));
    assertEquals(Short.MIN_VALUE, FixtureModule.echoInt16(Short.MIN_VALUE));
    assertEquals(Integer.MIN_VALUE, FixtureModule.echoInt32(Integer.MIN_VALUE));
    assertEquals(Long.MIN_VALUE, FixtureModule.echoInt64(Long.MIN_VALUE));
    assertEquals(255, FixtureModule.echoUint8(255));
    assertEquals(65535, FixtureModule.echoUint16(65535));
    assertEquals(0xFFFF_FFFFL, FixtureModule.echoUint32(0xFFFF_FFFFL));
    assertEquals(0xFFFF_FFFF_FFFF_FFFFL, FixtureModule.echoUint64(0xFFFF_FFFF_FFFF_FFFFL));
    BigInteger largest = BigInteger.TWO.pow(64).subtract(BigInteger.ONE);
    assertEquals(largest, call("echo_uint64", largest));
    assertEquals(Long.MAX_VALUE, call("echo_uint64", BigInteger.valueOf(Long.MAX_VALUE)));
  }

  @Test
  void integerOutOfRange() {
    error(ArithmeticException.class, () -> call("echo_int32", (1L << 32) + 5), "value", "int32");
    error(ArithmeticException.class, () -> FixtureModule.echoUint8(-1), "echo_uint8", "-1");
    error(ArithmeticException.class, () -> call("echo_uint64", -1));
    error(ArithmeticException.class, () -> call("echo_int64", BigInteger.TWO.pow(63)));
    error(ArithmeticException.class, () -> call("echo_uint64", BigInteger.TWO.pow(64)));
    BigInteger belowLong = BigInteger.valueOf(Long.MIN_VALUE).subtract(BigInteger.ONE);
    error(ArithmeticException.class, () -> call("echo_any", belowLong));
  }

  @Test
  void floatsRoundTrip() {
    for (float value : new float[] {0.1f, -0f, Float.MIN_VALUE, Float.NaN, 1 / 0f}) {
      assertEquals(value, FixtureModule.echoFloat32(value));
    }
    for (double value : new double[] {0.1, -0d, Double.MAX_VALUE, Double.NaN, -1 / 0d}) {
      assertEquals(value, FixtureModule.echoFloat64(value));
      assertEquals(value, call("echo_float64", value));
    }
  }

  @Test
  void stringsRoundTrip() {
    for (String text : List.of("", "a\0b", "café 模型 😀", "😀".repeat(100_000))) {
      assertEquals(text, FixtureModule.echoString(text));
      assertEquals(text, call("echo_string", text));
    }
    assertEquals(5, FixtureModule.byteCount("😀\0"));
  }

  @Test
  void stringsOfEverySizeAroundTheCallsOwnMemory() {
    for (int size = 4000; size < 4200; size++) {
      String text = "x".repeat(size);
      assertEquals("b, " + text + "!", FixtureModule.greet(text, 1, "b"));
    }
  }

  @Test
  void invalidUtf8() {
    error(IllegalArgumentException.class, () -> FixtureModule.decode(new byte[] {-1}), "UTF-8");
    for (String text : List.of("a\ud83d", "\ude00a", "\ud83d\ud83d\ude00")) {
      error(IllegalArgumentException.class, () -> FixtureModule.echoString(text), "surrogate");
    }
  }

  @Test
  void bytesRoundTrip() {
    Random random = new Random(1);
    for (int size : new int[] {0, 3, 1 << 20}) {
      byte[] bytes = new byte[size];
      random.nextBytes(bytes);
      assertArrayEquals(bytes, FixtureModule.echoBytes(bytes));
    }
  }

  @Test
  void wrongCount() {
    error(IllegalArgumentException.class, () -> call("add", 1), "add");
    error(IllegalArgumentException.class, () -> call("add", 1, 2, 3), "add");
    error(IllegalArgumentException.class, () -> call("add", new Object[5000]));
  }

  @Test
  void wrongType() {
    error(IllegalArgumentException.class, () -> call("add", 1, "2"), "add", "int64", "string");
    error(IllegalArgumentException.class, () -> call("add", 1, 2.5), "int64");
    error(IllegalArgumentException.class, () -> FixtureModule.echoString(null), "value");
    error(IllegalArgumentException.class, () -> call("echo_any", BigDecimal.ONE), "BigDecimal");
    error(IllegalArgumentException.class, () -> call("echo_any", TimeUnit.DAYS), "TimeUnit");
    error(IllegalArgumentException.class, () -> call("echo_any", new Object()), "Object");
  }

  @Test
  void defaults() {
    assertEquals("Hello, Ada!", FixtureModule.greet("Ada"));
    assertEquals("Hello, Ada!Hello, Ada!", FixtureModule.greet("Ada", 2));
    assertEquals("Hello, Ada!", call("greet", "Ada"));
    assertEquals(0.1f, FixtureModule.clamp(-1));
    assertEquals(3, FixtureModule.weigh());
  }

  @Test
  void namedArguments() {
    try (PackedFunc greet = Fixtures.module().function("greet")) {
      assertEquals("Hi, Ada!", greet.callNamed(Map.of("greeting", "Hi", "name", "Ada")));
      assertEquals("Hi, Ada!", greet.callNamed(List.of("Ada"), Map.of("greeting", "Hi")));
      error(IllegalArgumentException.class, () -> greet.callNamed(Map.of("nmae", "A")), "nmae");
    }
  }

  @Test
  void reservedWordsAreEscaped() {
    assertEquals(2, FixtureModule.default_(5, 3));
  }

  @Test
  void errorKinds() {
    error(IllegalArgumentException.class, () -> FixtureModule.fail("invalid_argument"), "bad arg");
    error(IndexOutOfBoundsException.class, () -> FixtureModule.fail("out_of_range"), "bad index");
    error(OutOfMemoryError.class, () -> FixtureModule.fail("bad_alloc"));
    assertEquals("custom", error(FerruleException.class, () -> call("fail", "custom")).kind());
    assertEquals("runtime", error(FerruleException.class, () -> call("fail", "é😀"), "é😀").kind());
  }

  @Test
  void foreignException() {
    error(FerruleException.class, () -> FixtureModule.fail("integer"));
  }
}
