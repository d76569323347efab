package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.ModelTest.model;
import static dev.ferrule.tests.Streams.copy;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Complex;
import dev.ferrule.DType;
import dev.ferrule.Ferrule;
import dev.ferrule.FerruleModule;
import dev.ferrule.NDArray;
import dev.ferrule.OnnxModel;
import dev.ferrule.PackedFunc;
import dev.ferrule.Scope;
import dev.ferrule.TComplex64;
import dev.ferrule.TFloat32;
import dev.ferrule.TString;
import dev.ferrule.ndarray.BoolArray;
import dev.ferrule.ndarray.Float16Array;
import dev.ferrule.ndarray.Indices;
import dev.ferrule.ndarray.Int64Array;
import dev.ferrule.ndarray.ObjectArray;
import dev.ferrule.ndarray.Shape;
import dev.ferrule.ndarray.TypedArray;
import dev.ferrule.ndarray.UInt8Array;
import fixture.FixtureModule;
import fixture.Tracker;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.NotSerializableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class SerializationTest {
  private static final Map<String, Object> INPUTS =
      Map.of("pixels", List.of(List.of(1, 2)), "bias.1", List.of(10, 20));

  private static void assertTotal(Object results) {
    assertArrayEquals(
        new float[] {12, 26}, ((TFloat32) ((Map<?, ?>) results).get("total:0")).toArray());
  }

  @Test
  void valuesRoundTrip() {
    Object value = Map.of("a", List.of(1L, 2.5, "é😀", true), "b", FixtureModule.ramp(3));
    assertEquals(value, Ferrule.deserialize(Ferrule.serialize(value)));
  }

  @Test
  void tensorsRoundTrip() throws Exception {
    TFloat32 grid = FixtureModule.ramp(60_000).reshape(300, 200);
    List<NDArray> tensors =
        List.of(
            grid,
            grid.transpose().slice(Indices.flip()).readOnly(),
            grid.slice(Indices.pick(2, 0)),
            grid.cast(DType.BFLOAT16),
            TFloat32.ofShape(0, 3),
            TString.vectorOf("", "模型\0"),
            TComplex64.scalarOf(new Complex(1, -2)));
    for (NDArray tensor : tensors) {
      try (NDArray restored = copy(tensor)) {
        assertEquals(tensor, restored);
        assertTrue(restored.isContiguous() && !restored.isReadOnly());
      }
    }
    NDArray opaque = NDArray.zeros(DType.of("float8_e4m3fn"), Shape.of(2));
    opaque.asByteBuffer().put(1, (byte) 7);
    assertEquals(opaque.asByteBuffer(), copy(opaque).asByteBuffer());
  }

  @Test
  void plainArraysRoundTrip() throws Exception {
    Int64Array grid = Int64Array.vectorOf(0, 1, 2, 3, 4, Long.MIN_VALUE).reshape(2, 3);
    List<TypedArray<?, ?>> arrays =
        List.of(
            grid.get(1),
            grid.transpose().readOnly(),
            grid.slice(Indices.to(0)),
            BoolArray.vectorOf(true, false),
            UInt8Array.scalarOf(200),
            Float16Array.vectorOf(0.1f, Float.NaN),
            FixtureModule.ramp(4).slice(Indices.from(1)).asArray(),
            ObjectArray.vectorOf("a", null, new Complex(1, 2)));
    for (TypedArray<?, ?> array : arrays) {
      assertEquals(array, copy(array));
    }
    assertEquals(6, copy(grid.shape()).size());
  }

  @Test
  void restoredTensorIsSharedWithinItsGraphAndInNoScope() throws Exception {
    List<TFloat32> restored;
    try (Scope scope = Scope.open()) {
      TFloat32 ramp = scope.keep(FixtureModule.ramp(3));
      restored = copy(List.of(ramp, ramp));
      ramp.close();
    }
    assertSame(restored.get(0), restored.get(1));
    assertFalse(restored.get(0).isClosed());
    restored.get(0).close();
    assertEquals(NoLeaks.NOTHING, Ferrule.live());
  }

  @Test
  void modulesAndFunctionsRoundTrip() throws Exception {
    assertEquals(3L, copy(Fixtures.module()).call("add", 1, 2));
    assertEquals(3L, copy(Fixtures.module().function("add")).call(1, 2));
  }

  @Test
  void modelIsRestoredWithoutItsFile(@TempDir Path folder) throws Exception {
    Path file = Files.copy(model("external"), folder.resolve("external.onnx"));
    Path data = folder.resolve("external.data");
    Files.copy(model("external").resolveSibling("external.data"), data);
    byte[] stream;
    byte[] plain;
    try (OnnxModel model = OnnxModel.load(file, Map.of("threads", 1));
        PackedFunc run = model.module().function("run")) {
      stream = Streams.write(List.of(model, run));
      plain = Ferrule.serialize(model);
    }
    Files.delete(file);
    Files.delete(data);

    List<?> restored = (List<?>) Streams.read(stream);
    assertTotal(((OnnxModel) restored.get(0)).run(INPUTS));
    assertEquals(1, ((OnnxModel) restored.get(0)).inputIndex("bias.1"));
    assertTotal(((PackedFunc) restored.get(1)).callNamed(INPUTS));
    assertTotal(OnnxModel.of((FerruleModule) Ferrule.deserialize(plain)).run(INPUTS));
    error(IllegalArgumentException.class, () -> OnnxModel.of(Fixtures.module()), "model");
  }

  @Test
  void equalModelsShareOneInstance() throws Exception {
    NoLeaks.check();
    try (affine.Model model = new affine.Model()) {
      long one = Ferrule.live().objects();
      try (affine.Model second = copy(model);
          Scope scope = Scope.open()) {
        assertTrue(Ferrule.live().objects() < 2 * one);
        TFloat32 pixels = TFloat32.vectorOf(1, 2).reshape(1, 2);
        TFloat32 scaled = scope.keep(second.run(pixels, TFloat32.ofShape(2)).scaled());
        assertArrayEquals(new float[] {2, 6}, scaled.toArray());
      }
      assertTotal(model.untyped().run(INPUTS));
    }
  }

  @Test
  void whatCannotBeRestoredIsRefused() {
    error(NotSerializableException.class, () -> copy(PackedFunc.of(in -> 1)), "callback");
    error(NotSerializableException.class, () -> copy(Fixtures.call("make_adder", 2)), "closure");
    error(NotSerializableException.class, () -> copy(new Tracker()), "Tracker");
    error(NotSerializableException.class, () -> copy(new fixture.Image(2, 2)), "Image");
    error(IllegalArgumentException.class, () -> Ferrule.serialize(new Tracker()), "Tracker");
    TFloat32 closed = FixtureModule.ramp(3);
    closed.close();
    error(IllegalStateException.class, () -> copy(closed), "closed");
  }

  @Test
  void damagedDataIsAnError() throws Exception {
    error(IllegalArgumentException.class, () -> Ferrule.deserialize(new byte[0]), "not a serial");
    byte[] stream;
    try (TFloat32 ramp = FixtureModule.ramp(3)) {
      stream = Streams.write(ramp);
    }
    for (int size = 0; size < stream.length; size++) {
      byte[] start = Arrays.copyOf(stream, size);
      assertThrows(IOException.class, () -> Streams.read(start));
    }
    String text = new String(stream, ISO_8859_1);
    byte[] newer = text.replace("w\1\1pp", "w\1\2pp").getBytes(ISO_8859_1);
    error(InvalidObjectException.class, () -> Streams.read(newer), "format 2");
    byte[] foreign = text.replace("FERRULE", "FERRETS").getBytes(ISO_8859_1);
    error(InvalidObjectException.class, () -> Streams.read(foreign), "not a serial");
  }
}
