package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Callback;
import dev.ferrule.DType;
import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.OnnxModel;
import dev.ferrule.OnnxRunner;
import dev.ferrule.Scope;
import dev.ferrule.TFloat32;
import dev.ferrule.TInt64;
import dev.ferrule.onnx.Ops;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The models come from prepare.py. */
@ExtendWith(NoLeaks.class)
class ModelTest {
  static Path model(String name) {
    return Path.of(System.getProperty("ferrule.models"), name + ".onnx");
  }

  private static Map<String, Object> inputs() {
    return Map.of(
        "pixels", TFloat32.vectorOf(1, 2).reshape(1, 2), "bias.1", TFloat32.vectorOf(10, 20));
  }

  private static void assertFloats(Object actual, float... expected) {
    assertArrayEquals(expected, ((TFloat32) actual).toArray());
  }

  @Test
  void modelIsAModule() {
    try (FerruleModule module = FerruleModule.load(model("affine"), Map.of("threads", 1))) {
      assertEquals("affine", module.name());
      Map<?, ?> results = (Map<?, ?>) module.call("run", List.of(List.of(1, 2)), List.of(10, 20));
      assertFloats(results.get("total:0"), 12, 26);
    }
  }

  @Test
  void modelListsInputsAndOutputs() {
    try (OnnxModel model = OnnxModel.load(model("affine"))) {
      assertEquals(
          new OnnxModel.Port(
              "pixels", "float32[N, 2]", Optional.of(DType.FLOAT32), Optional.of(List.of("N", 2L))),
          model.inputs().get(0));
      assertEquals(
          List.of("scaled", "total:0"),
          model.outputs().stream().map(OnnxModel.Port::name).toList());
      assertEquals(1, model.inputIndex("bias.1"));
      assertEquals(1, model.outputIndex("total:0"));
      error(FerruleException.class, () -> model.inputIndex("pixel"), "pixels", "bias.1");
    }
  }

  @Test
  void modelRunsByName() {
    try (OnnxModel model = OnnxModel.load(model("affine"))) {
      Map<String, Object> results = model.run(inputs());
      assertEquals(List.of("scaled", "total:0"), List.copyOf(results.keySet()));
      assertFloats(results.get("scaled"), 2, 6);
      error(
          IllegalArgumentException.class,
          () -> model.run(Map.of("pixels", TInt64.ofShape(1, 2), "bias.1", TFloat32.ofShape(2))),
          "pixels",
          "int64");
    }
  }

  @Test
  void metadataSelectedOutputsAndProfile() {
    try (OnnxModel model = OnnxModel.load(model("affine"));
        OnnxModel part = model.select("scaled")) {
      assertEquals("graph", model.metadata().get("onnx.graph.name"));
      Map<String, Object> results = part.run(inputs());
      assertEquals(List.of("scaled"), List.copyOf(results.keySet()));
      assertFloats(results.get("scaled"), 2, 6);
      List<OnnxModel.Timing> timings = part.profile(inputs(), 2);
      assertEquals(List.of("Mul"), timings.stream().map(OnnxModel.Timing::operator).toList());
      assertTrue(timings.get(0).seconds() > 0);
      assertEquals(timings.get(0).node(), part.profile(inputs()).get(0).node());
      error(FerruleException.class, () -> model.select("sum"), "sum", "total:0");
    }
  }

  @Test
  void modelLoadsFromBytes() throws IOException {
    byte[] bytes = Files.readAllBytes(model("external"));
    String folder = model("external").getParent().toString();
    try (OnnxModel model = OnnxModel.loadBytes(bytes, Map.of("folder", folder))) {
      assertFloats(model.run(inputs()).get("total:0"), 12, 26);
    }
  }

  @Test
  void badModelsAreErrors(@TempDir Path folder) throws IOException {
    Path page = Files.writeString(folder.resolve("page.onnx"), "<!DOCTYPE html><html></html>");
    error(FerruleException.class, () -> OnnxModel.load(page), "HTML");
    error(UncheckedIOException.class, () -> OnnxModel.load(folder.resolve("no.onnx")), "no.onnx");
    error(FerruleException.class, () -> OnnxModel.load(model("custom")), "Twice", "Shift");
    error(
        IllegalArgumentException.class,
        () -> OnnxModel.load(model("affine"), Map.of("thread", 1)),
        "thread");
  }

  @Test
  void modelRunsOnManyThreadsAndOutlivesItsClose() throws Exception {
    OnnxModel model = OnnxModel.load(model("affine"));
    Expect.onThreads(
        4,
        thread -> {
          for (int i = 0; thread != 0 || i < 200; i++) {
            Map<String, Object> results;
            try {
              results = model.run(inputs());
            } catch (IllegalStateException closed) {
              return;
            }
            assertFloats(results.get("total:0"), 12, 26);
          }
          model.close();
        });
    assertTrue(model.isClosed());
  }

  @Test
  void runnerReusesTheCallersBuffers() {
    OnnxModel model = OnnxModel.load(model("affine"));
    try (OnnxRunner runner = model.runner();
        TFloat32 pixels = TFloat32.ofShape(1, 2);
        TFloat32 total = TFloat32.ofShape(1, 2)) {
      model.close();
      runner.setInput("pixels", pixels);
      runner.setInput(1, List.of(10, 20));
      runner.setOutput("total:0", total);
      for (int i = 0; i < 3; i++) {
        pixels.setFloat(i, 0, 1);
        runner.run();
        assertFloats(total, 10, 20 + 3 * i);
        assertFloats(runner.output(0), 0, 3 * i);
      }
      assertFloats(runner.results().get("scaled"), 0, 6);
      error(IndexOutOfBoundsException.class, () -> runner.setOutput(2, total));
      error(
          IllegalArgumentException.class,
          () -> {
            runner.setOutput(0, pixels);
            runner.run();
          },
          "overlap");
    }
  }

  @Test
  void customOperatorIsACallback() {
    Callback twice =
        in -> {
          TFloat32 x = (TFloat32) ((List<?>) in[0]).get(0);
          return Ops.add(x, x);
        };
    RuntimeException failure = new RuntimeException("an empty batch");
    Callback shift =
        in -> {
          TFloat32 x = (TFloat32) ((List<?>) in[0]).get(0);
          if (x.size() == 0) {
            throw failure;
          }
          return Ops.add(
              x, TFloat32.scalarOf(((Double) ((Map<?, ?>) in[1]).get("by")).floatValue()));
        };
    Map<String, ?> options =
        Map.of("operators", Map.of("acme::Twice", twice, "acme::Shift", shift));
    try (OnnxModel model = OnnxModel.load(model("custom"), options)) {
      assertFloats(model.run(Map.of("x", List.of(1, 2))).get("y"), 2.5f, 4.5f);
      assertSame(
          failure,
          error(RuntimeException.class, () -> model.run(Map.of("x", TFloat32.ofShape(0)))));
    }
  }

  @Test
  void typedModelHasNamedResults() {
    try (Scope scope = Scope.open();
        pets.Model model = new pets.Model();
        pets.Results results = model.run(TFloat32.vectorOf(0.25f, 0.75f).reshape(1, 2))) {
      assertEquals("dog", scope.keep(results.label()).getObject(0));
      assertEquals(List.of(Map.of("cat", 0.25f, "dog", 0.75f)), results.scores());
      assertEquals(0, model.untyped().inputIndex("x"));
    }
  }

  @Test
  void typedModelRefusesOptionsThatChangeItsTypes() {
    error(FerruleException.class, () -> new pets.Model(Map.of("zipmap", false)), "run");
    try (OnnxModel plain = OnnxModel.load(model("pets"), Map.of("zipmap", false))) {
      assertFloats(plain.run(Map.of("x", List.of(List.of(1, 2)))).get("scores"), 1, 2);
    }
  }

  @Test
  void eagerOperatorsAreTyped() {
    try (TFloat32 x = TFloat32.vectorOf(1, 2, 3)) {
      assertFloats(Ops.pow(x, x), 1, 4, 27);
      assertFloats(Ops.concat(List.of(x, x), 0), 1, 2, 3, 1, 2, 3);
      assertFloats(Ops.topK(x, TInt64.vectorOf(2)).first(), 3, 2);
    }
  }
}
