package dev.ferrule.tests.arrays;

import static dev.ferrule.ndarray.Indices.all;
import static dev.ferrule.ndarray.Indices.flip;
import static dev.ferrule.ndarray.Indices.pick;
import static dev.ferrule.tests.arrays.Refusals.assertIllegal;
import static dev.ferrule.tests.arrays.Refusals.assertReadOnly;
import static dev.ferrule.tests.arrays.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Complex;
import dev.ferrule.DType;
import dev.ferrule.FerruleException;
import dev.ferrule.NDArray;
import dev.ferrule.TBFloat16;
import dev.ferrule.TBool;
import dev.ferrule.TComplex128;
import dev.ferrule.TComplex64;
import dev.ferrule.TFloat16;
import dev.ferrule.TFloat32;
import dev.ferrule.TFloat64;
import dev.ferrule.TInt16;
import dev.ferrule.TInt32;
import dev.ferrule.TInt64;
import dev.ferrule.TInt8;
import dev.ferrule.TOpaque;
import dev.ferrule.TString;
import dev.ferrule.TUInt16;
import dev.ferrule.TUInt32;
import dev.ferrule.TUInt64;
import dev.ferrule.TUInt8;
import dev.ferrule.ndarray.Int32Array;
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Dtypes, buffers and files: what tensors add to {@link EveryStorageTest}. */
class TensorTest extends ScopedTest {
  /** A vector of each dtype that has a class. */
  static List<NDArray> samples() {
    return List.of(
        TBool.vectorOf(true, false),
        TInt8.vectorOf(Byte.MIN_VALUE, (byte) 1),
        TInt16.vectorOf(Short.MIN_VALUE, (short) 1),
        TInt32.vectorOf(Integer.MIN_VALUE, 1),
        TInt64.vectorOf(Long.MIN_VALUE, 1),
        TUInt8.vectorOf(255, 1),
        TUInt16.vectorOf(65535, 1),
        TUInt32.vectorOf(4294967295L, 1),
        TUInt64.vectorOf(-1, 1),
        TFloat16.vectorOf(-1.5f, Float.NaN),
        TBFloat16.vectorOf(-1.5f, Float.NaN),
        TFloat32.vectorOf(-1.5f, Float.NaN),
        TFloat64.vectorOf(0.1, Double.NaN),
        TComplex64.vectorOf(new Complex(1, -2), new Complex(0.5, 3)),
        TComplex128.vectorOf(new Complex(0.1, -2), new Complex(0.5, 3)),
        TString.vectorOf("a", "é😀"));
  }

  @Test
  void everyPermittedClassHasItsDtype() {
    List<NDArray> samples = samples();
    assertEquals(NDArray.class.getPermittedSubclasses().length - 1, samples.size());
    for (NDArray sample : samples) {
      String name = sample.dtype().toString();
      assertTrue(sample.getClass().getSimpleName().equalsIgnoreCase("T" + name), name);
      assertEquals(sample.dtype(), DType.of(name));
      assertEquals(sample, sample.slice(pick(1, 0)).copy().slice(flip()));
      assertNotEquals(sample, NDArray.zeros(sample.dtype(), sample.shape()));
    }
    assertNotEquals(TFloat16.scalarOf(1), TFloat32.scalarOf(1));
    assertNotEquals(TComplex64.ofShape(1), TComplex128.ofShape(1));
  }

  @Test
  void otherDtypesAreCarried() {
    for (DType dtype : List.of(DType.of("float8_e4m3fn"), new DType(0, 8, 4))) {
      TOpaque array = assertInstanceOf(TOpaque.class, NDArray.zeros(dtype, Shape.of(3)));
      array.asByteBuffer().put(0, (byte) 7);
      array.set(array.slice(flip()));
      assertEquals(7, array.get(2).copy().asByteBuffer().get(0));
      assertEquals(dtype + "[3] on cpu:0", array.toString());
    }
    NDArray packed = NDArray.zeros(DType.of("float4_e2m1fn"), Shape.of(4));
    assertIllegal("no addresses", packed::asByteBuffer);
    assertIllegal("256 bits", () -> new DType(0, 256, 1));
  }

  @Test
  void castIsExplicit() {
    TFloat32 floats = TFloat32.vectorOf(-1.9f, 300, Float.NaN);
    assertEquals(TUInt8.vectorOf(0, 255, 0), floats.cast(DType.UINT8));
    assertEquals(Int32Array.vectorOf(0, 300, -1), floats.slice(flip()).cast(DType.INT32));
    assertEquals(0x3FC0, TBFloat16.scalarOf(1.5f).asByteBuffer().getShort());
  }

  @Test
  void stringArrays() {
    TString words = TString.copyOf(new String[][] {{"", "a\0b"}, {"😀", "d"}});
    words.set(words.slice(flip()));
    words.slice(all(), pick(1)).setObject("e", 0, 0);
    assertArrayEquals(new String[][] {{"😀", "e"}, {"", "a\0b"}}, words.toNested(String[][].class));
    assertEquals(ObjectArray.vectorOf("e", "a\0b"), words.transpose().get(1));
    assertEquals("string[2] [\"😀\", \"e\"]", words.get(0).toString());
    assertEquals("", TString.ofShape(1).getObject(0));
    assertRefused(NullPointerException.class, "null", () -> TString.vectorOf("a", null));
    assertIllegal("surrogate", () -> words.setObject("\uD800", 0, 0));
    assertIllegal("no addresses", words::asByteBuffer);
  }

  @Test
  void badSizesAreErrors() {
    assertIllegal("negative", () -> TFloat32.ofShape(-1));
    assertIllegal("overflow", () -> TFloat32.ofShape(1L << 40, 1L << 40));
    assertThrows(IllegalArgumentException.class, () -> TFloat32.ofShape(1L << 62));
    assertThrows(OutOfMemoryError.class, () -> TFloat32.ofShape(1L << 55));
  }

  @Test
  void aDirectBufferIsShared() {
    FloatBuffer floats = Storage.direct(4).asFloatBuffer().position(1);
    TFloat32 tensor = TFloat32.wrap(floats, Shape.of(3));
    floats.put(5);
    tensor.setFloat(6, 2);
    assertArrayEquals(new float[] {5, 0, 6}, tensor.toArray());
    assertEquals(6, floats.get(3));
    assertReadOnly(() -> TFloat32.wrap(floats.asReadOnlyBuffer(), Shape.of(2)).setFloat(1, 0));
    assertEquals(0, TFloat32.wrap(Storage.direct(0), Shape.of(0, 3)).toArray().length);
    assertIllegal("8 remaining bytes", () -> TFloat32.wrap(floats, Shape.of(3)));
    assertIllegal("direct", () -> TFloat32.wrap(FloatBuffer.allocate(1), Shape.of(1)));
    assertIllegal("string", () -> NDArray.wrap(Storage.direct(2), DType.STRING, Shape.of(1)));
  }

  @Test
  void bigEndianBuffer() {
    ByteBuffer bytes = ByteBuffer.allocateDirect(8).order(ByteOrder.BIG_ENDIAN);
    bytes.putFloat(0, 1).putFloat(4, 2);
    assertIllegal("byte order", () -> TFloat32.wrap(bytes, Shape.of(2)));
    assertIllegal("byte order", () -> TFloat32.wrap(bytes.asFloatBuffer(), Shape.of(2)));
    assertEquals(0x3F, TUInt8.wrap(bytes, Shape.of(8)).getInt(0));
  }

  @Test
  void flatSpanOfATransposedArray() {
    TInt32 array = TInt32.copyOf(new int[][] {{0, 1, 2}, {3, 4, 5}});
    assertIllegal("not contiguous", array.transpose()::asByteBuffer);
    assertIllegal("not contiguous", array.transpose()::data);
    assertEquals(3, array.transpose().copy().asByteBuffer().asIntBuffer().get(1));
    assertEquals(4, array.get(1).data().getInt(1));
    assertEquals(4, array.get(1).readOnly().asByteBuffer().getInt(4));
    assertTrue(array.readOnly().asByteBuffer().isReadOnly());
    assertTrue(array.readOnly().data().isReadOnly());
  }

  @Test
  void numpyReadsWhatIsSaved(@TempDir Path folder) throws Exception {
    List<NDArray> samples =
        samples().stream().filter(s -> !(s instanceof TBFloat16 || s instanceof TString)).toList();
    for (NDArray sample : samples) {
      Path file = folder.resolve(sample.dtype() + ".npy");
      sample.slice(flip()).save(file);
      assertEquals(sample.slice(flip()), NDArray.load(file));
    }
    String script =
        """
        import sys, numpy
        for name in sys.argv[2].split():
            array = numpy.load(f"{sys.argv[1]}/{name}.npy")
            print(array.dtype, array[1].item())
        """;
    String names = samples.stream().map(s -> s.dtype().toString()).collect(Collectors.joining(" "));
    assertEquals(
        """
        bool True
        int8 -128
        int16 -32768
        int32 -2147483648
        int64 -9223372036854775808
        uint8 255
        uint16 65535
        uint32 4294967295
        uint64 18446744073709551615
        float16 -1.5
        float32 -1.5
        float64 0.1
        complex64 (1-2j)
        complex128 (0.1-2j)
        """
            .lines()
            .toList(),
        Python.run("-c", script, folder.toString(), names));
  }

  @Test
  void loadsWhatNumpySaves(@TempDir Path folder) throws Exception {
    String script =
        """
        import sys, numpy
        values = numpy.arange(6).reshape(2, 3)
        numpy.save(sys.argv[1] + "/fortran", numpy.asfortranarray(values, "<i4"))
        numpy.save(sys.argv[1] + "/big", values.astype(">i4"))
        numpy.save(sys.argv[1] + "/pickled", numpy.array([{}]))
        """;
    Python.run("-c", script, folder.toString());
    Int32Array expected = Int32Array.copyOf(new int[][] {{0, 1, 2}, {3, 4, 5}});
    Path fortran = folder.resolve("fortran.npy");
    assertEquals(expected, TInt32.load(fortran));
    assertEquals(expected, TInt32.load(folder.resolve("big.npy")));
    try (TInt32 mapped = TInt32.loadMapped(fortran)) {
      assertEquals(expected, mapped);
      assertReadOnly(() -> mapped.setInt(1, 0, 0));
    }
    assertIllegal("holds int32, not float32", () -> TFloat32.load(fortran));
    assertThrows(UncheckedIOException.class, () -> NDArray.load(folder.resolve("absent.npy")));
    assertRefused(
        FerruleException.class, "pickle", () -> NDArray.load(folder.resolve("pickled.npy")));

    byte[] whole = Files.readAllBytes(fortran);
    Path cut = Files.write(folder.resolve("cut.npy"), Arrays.copyOf(whole, whole.length - 1));
    assertRefused(FerruleException.class, "cut", () -> NDArray.loadMapped(cut));
  }
}
