package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleException;
import dev.ferrule.spi.Call;
import dev.ferrule.spi.Library;
import dev.ferrule.spi.LoadedModel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files of a package, laid out as `ferrule pack` does, in a class loader of their own. */
class PayloadTest {
  private static final String HERE = LoaderTest.platform();
  private static final String RUN =
      "run(pixels: array<float32, 2>, bias.1: array<float32, 1>)"
          + " -> results<scaled: array<float32, 2>, total:0: array<float32, 2>>";

  @TempDir Path jar;
  @TempDir Path cache;

  /** Stands for a generated class. */
  public static final class Wrapper {
    private Wrapper() {}
  }

  @BeforeEach
  void chooseCache() {
    Fixtures.module(); // The runtime itself stays in the usual place.
    System.setProperty("ferrule.cacheDir", cache.toString());
  }

  @AfterEach
  void forgetCache() {
    System.clearProperty("ferrule.cacheDir");
  }

  private Path file(String path) throws IOException {
    Path file = jar.resolve("dev/ferrule/tests/native").resolve(path);
    Files.createDirectories(file.getParent());
    return file;
  }

  private void pack(String folder, Map<String, byte[]> files) throws Exception {
    StringBuilder list = new StringBuilder("ferrule-files 1\n");
    for (Map.Entry<String, byte[]> each : files.entrySet()) {
      byte[] data = each.getValue();
      String digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(data));
      list.append(digest + " " + data.length + " " + each.getKey() + "\n");
      Files.write(file(folder + "/" + each.getKey()), data);
    }
    Files.writeString(file(folder + ".list"), list);
  }

  private static byte[] resource(String name) throws IOException {
    try (InputStream input = PayloadTest.class.getClassLoader().getResourceAsStream(name)) {
      return input.readAllBytes();
    }
  }

  private static byte[] peer() throws IOException {
    return Files.readAllBytes(Fixtures.path("fixture_plain"));
  }

  /** The wrapper in a child of the runtime's class loader, as a cluster's worker has it. */
  private Class<?> wrapper() throws IOException {
    String name = Wrapper.class.getName();
    byte[] code = resource(name.replace('.', '/') + ".class");
    return new URLClassLoader(new URL[] {jar.toUri().toURL()}, getClass().getClassLoader()) {
      final Class<?> own = defineClass(name, code, 0, code.length);
    }.own;
  }

  private void load(String name) throws IOException {
    Library.load(Library.VERSION, wrapper(), name).function("add").begin().close();
  }

  private List<Path> extracted(String name) throws IOException {
    try (Stream<Path> files = Files.walk(cache)) {
      return files.filter(file -> file.endsWith(name)).toList();
    }
  }

  @Test
  void resourcesAndBundledLibrariesLieBesideTheirModule() throws Exception {
    pack(HERE, Map.of("libown.so", peer(), "libneeded.so.1", new byte[] {1}));
    pack("resources", Map.of("my data/模型.txt", "abc".getBytes()));
    load("own");
    Path library = extracted("libown.so").get(0);
    Path resource = library.resolveSibling("libown.so.resources/my data/模型.txt");
    assertTrue(Files.exists(library.resolveSibling("libneeded.so.1")));
    assertEquals("abc", Files.readString(resource));

    Files.writeString(resource, "abd");
    load("own");
    assertEquals("abc", Files.readString(resource));

    pack("resources", Map.of("my data/模型.txt", "new".getBytes()));
    load("own");
    assertEquals("abc", Files.readString(resource));
    assertEquals(2, extracted("模型.txt").size());
  }

  @Test
  void packagesWhoseModulesHaveOneNameEachRunTheirOwn() throws Exception {
    pack(HERE, Map.of("libutil.so", peer()));
    Library first = Library.load(Library.VERSION, wrapper(), "util");
    pack(HERE, Map.of("libutil.so", Files.readAllBytes(Fixtures.path("fixture_peer"))));
    Library second = Library.load(Library.VERSION, wrapper(), "util");
    assertEquals(3, first.function("add").asShort("ii").call(1, 2, 0, 0));
    try (Call call = second.function("add").begin()) {
      assertEquals("ab", call.addObject("a").addObject("b").run());
    }
  }

  @Test
  void packagesWhoseModelsHaveOneNameEachRunTheirOwnPlugin() throws Exception {
    byte[] plugin = resource("dev/ferrule/onnx/native/" + HERE + "/libferrule_onnx.so");
    pack("resources", Map.of("model.onnx", Files.readAllBytes(ModelTest.model("affine"))));
    for (int build = 1; build <= 2; build++) {
      pack(HERE, Map.of("libmodel_onnx.so", Arrays.copyOf(plugin, plugin.length + build)));
      LoadedModel.load(Library.VERSION, wrapper(), "model.onnx", "model_onnx", RUN, Map.of())
          .close();
    }
    String mapped = Files.readString(Path.of("/proc/self/maps"));
    assertEquals(
        2,
        extracted("libmodel_onnx.so").stream()
            .map(Path::toString)
            .filter(mapped::contains)
            .count());
  }

  @Test
  void damagedPackageIsAnError() throws Exception {
    pack(HERE, Map.of("libown.so", peer()));
    pack("resources", Map.of("a.txt", new byte[1]));
    Files.writeString(file("resources/a.txt"), "filtered");
    error(FerruleException.class, () -> load("own"), "a.txt", "has changed");
    Files.delete(file("resources/a.txt"));
    error(FerruleException.class, () -> load("own"), "no jar has", "a.txt");
    pack("resources", Map.of("../../out.txt", new byte[1]));
    error(FerruleException.class, () -> load("own"), "out.txt", "outside");
    Files.writeString(file("resources.list"), "ferrule-files 2\n");
    error(FerruleException.class, () -> load("own"), "resources.list", "newer");
    assertEquals(List.of(), extracted("out.txt"));
  }

  @Test
  void missingPlatformIsAnErrorThatNamesThoseThatWerePacked() throws Exception {
    pack("win-x64", Map.of("libown.dll", new byte[1]));
    pack("osx-arm64", Map.of("libown.dylib", new byte[1]));
    error(FerruleException.class, () -> load("own"), "win-x64, osx-arm64", "--target " + HERE);

    Child child = Child.java(LoaderTest.Add.class, "-Dos.arch=riscv64");
    String output = child.output(1, Duration.ofMinutes(1));
    assertTrue(output.contains("is for linux-riscv64, but libferrule_jni was packed only"), output);
    assertFalse(output.contains("--target"), output);
  }

  @Test
  void restoredModelFindsItsOwnPluginThroughTheStreamsClassLoader() throws Exception {
    byte[] plugin = resource("dev/ferrule/onnx/native/" + HERE + "/libferrule_onnx.so");
    pack(HERE, Map.of("libown_onnx.so", plugin));
    pack("resources", Map.of("own.onnx", Files.readAllBytes(ModelTest.model("affine"))));
    byte[] stream;
    try (LoadedModel model =
        LoadedModel.load(Library.VERSION, wrapper(), "own.onnx", "own_onnx", RUN, Map.of())) {
      stream = Streams.write(model);
    }
    Files.delete(extracted("own.onnx").get(0));
    Files.delete(extracted("libown_onnx.so").get(0));

    ClassLoader loader = wrapper().getClassLoader();
    try (ObjectInputStream in =
            new ObjectInputStream(new ByteArrayInputStream(stream)) {
              @Override
              protected Class<?> resolveClass(ObjectStreamClass type)
                  throws ClassNotFoundException {
                return Class.forName(type.getName(), false, loader);
              }
            };
        LoadedModel model = (LoadedModel) in.readObject()) {
      assertEquals(1, model.untyped().inputIndex("bias.1"));
    }
    assertEquals(1, extracted("libown_onnx.so").size());
  }
}
