package dev.ferrule.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.Ferrule;
import dev.ferrule.ndarray.Indices;
import fixture.FixtureModule;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each case starts a JVM, since the runtime is extracted and loaded only once. */
class LoaderTest {
  @TempDir Path folder;

  /** Prints 3. */
  public static final class Add implements Callable<Long> {
    public Add() {}

    public static void main(String[] args) {
      System.out.println(new Add().call());
    }

    @Override
    public Long call() {
      return FixtureModule.callOnThreads(x -> FixtureModule.add(1, 2), 1, 1);
    }
  }

  static final class Siblings {
    public static void main(String[] args) throws Exception {
      for (int i = 0; i < 3; i++) {
        addInNewLoader(System.getProperty("java.class.path"));
      }
    }
  }

  /** Gives two class loaders different builds of the core, and prints how many got loaded. */
  static final class MixedBuilds {
    public static void main(String[] args) throws Exception {
      String core = "dev/ferrule/native/" + platform() + "/libferrule.so";
      for (int build = 0; build < 2; build++) {
        Path root = Path.of(System.getProperty("java.io.tmpdir"), "build" + build);
        Files.createDirectories(root.resolve(core).getParent());
        try (InputStream original = ClassLoader.getSystemResourceAsStream(core)) {
          Files.copy(original, root.resolve(core));
        }
        Files.write(root.resolve(core), new byte[build], StandardOpenOption.APPEND);
        addInNewLoader(root + File.pathSeparator + System.getProperty("java.class.path"));
      }
      List<String> mapped = Files.readAllLines(Path.of("/proc/self/maps"));
      Stream<String> cores = mapped.stream().filter(line -> line.endsWith("/libferrule.so"));
      System.out.print(" " + cores.map(line -> line.replaceAll(".* /", "")).distinct().count());
    }
  }

  private static void addInNewLoader(String classPath) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : classPath.split(File.pathSeparator)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Object add = loader.loadClass(Add.class.getName()).getConstructor().newInstance();
      System.out.print(((Callable<?>) add).call());
    }
    System.gc();
  }

  private Child start(Class<?> main, Path temporary, String... options) throws IOException {
    List<String> all = new ArrayList<>(List.of(options));
    all.addAll(List.of("-Djava.io.tmpdir=" + temporary, "-Duser.home=" + folder.resolve("home")));
    return Child.java(main, all.toArray(String[]::new));
  }

  private List<Path> files(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  private static Path ownFolder(Path parent) {
    return parent.resolve("ferrule-" + System.getProperty("user.name"));
  }

  @Test
  void siblingClassLoaders() throws Exception {
    assertEquals("333", start(Siblings.class, folder).output());
    List<Path> extracted = files(folder);
    assertEquals("333", start(Siblings.class, folder).output());
    assertEquals(extracted, files(folder));
  }

  @Test
  void differentBuildsOfTheRuntimeShareOneCore() throws Exception {
    assertEquals("33 1", start(MixedBuilds.class, folder).output());
  }

  @Test
  void processesStartingAtOnceShareOnePrivateCopy() throws Exception {
    List<Child> children = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      children.add(start(Add.class, folder));
    }
    for (Child child : children) {
      assertEquals("3", child.output());
    }
    assertEquals(2, files(folder).size());
    assertEquals(
        PosixFilePermissions.fromString("rwx------"),
        Files.getPosixFilePermissions(ownFolder(folder)));
  }

  @Test
  void damagedCopyIsReplaced() throws Exception {
    assertEquals("3", start(Add.class, folder).output());
    for (Path file : files(folder)) {
      Files.write(file, new byte[(int) Files.size(file)]);
    }
    assertEquals("3", start(Add.class, folder).output());
  }

  @Test
  void unusableOrUnsafeTemporaryFolderIsPassedOver() throws Exception {
    Path unwritable = Files.createFile(folder.resolve("file"));
    Path open = Files.createDirectory(folder.resolve("open"));
    Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxrwxrwx"));
    Path planted = Files.createDirectory(folder.resolve("planted"));
    Files.setPosixFilePermissions(
        Files.createDirectory(ownFolder(planted)), PosixFilePermissions.fromString("rwxrwxrwx"));
    Path linked = Files.createDirectory(folder.resolve("linked"));
    Files.createSymbolicLink(ownFolder(linked), open);

    for (Path temporary : List.of(unwritable, open, planted, linked)) {
      assertEquals("3", start(Add.class, temporary).output());
    }
    assertEquals(2, files(folder.resolve("home/.cache")).size());
    assertEquals(3, files(folder).size());
  }

  @Test
  void openTemporaryFolderIsTheLastResortAndIsLeftAsItWas() throws Exception {
    Files.createFile(folder.resolve("home"));
    Path open = Files.createDirectory(folder.resolve("open"));
    Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertEquals("3 rwx------ false", start(ShowsFolder.class, open).output());
    assertEquals(List.of(), files(open));
    try (Stream<Path> left = Files.list(open)) {
      assertEquals(List.of(), left.filter(each -> !each.equals(ownFolder(open))).toList());
    }
  }

  /**
   * Also prints the mode of the folder that the core came from, and whether it is the usual one.
   */
  static final class ShowsFolder {
    public static void main(String[] args) throws IOException {
      System.out.print(new Add().call() + " ");
      String line =
          Files.readAllLines(Path.of("/proc/self/maps")).stream()
              .filter(each -> each.endsWith("/libferrule.so"))
              .findFirst()
              .orElseThrow();
      Path used = Path.of(line.substring(line.indexOf('/'))).getParent().getParent();
      System.out.print(PosixFilePermissions.toString(Files.getPosixFilePermissions(used)) + " ");
      System.out.print(used.equals(ownFolder(used.getParent())));
    }
  }

  @Test
  void noUsableFolderIsAnErrorThatNamesTheSetting() throws Exception {
    Path unwritable = Files.createFile(folder.resolve("home"));
    String output = start(Add.class, unwritable).output(1, Duration.ofMinutes(1));
    assertTrue(output.lines().findFirst().orElseThrow().contains("ferrule.cacheDir"), output);
    String setting = "-Dferrule.cacheDir=" + folder.resolve("chosen");
    assertEquals("3", start(Add.class, unwritable, setting).output());
  }

  @Test
  void programThatCatchesAFailedLoadExitsCleanly() throws Exception {
    assertEquals("caught", start(Catches.class, folder, "-Dos.arch=riscv64").output());
  }

  static final class Catches {
    public static void main(String[] args) {
      Expect.error(UnsatisfiedLinkError.class, Ferrule::live, "riscv64");
      System.out.println("caught");
    }
  }

  @Test
  void pathsWithSpacesAndOtherScripts() throws Exception {
    Path odd = Files.createDirectories(folder.resolve("mö del/模型"));
    Path packed = Files.createDirectories(odd.resolve("fixture/native/" + platform()));
    Files.copy(Fixtures.path("fixture"), packed.resolve("libfixture.so"));
    String classPath = odd + File.pathSeparator + System.getProperty("java.class.path");
    assertEquals("3", start(Add.class, odd, "-cp", classPath, "-Djava.library.path=").output());
    assertEquals(3, files(ownFolder(odd)).size());
  }

  static String platform() {
    return System.getProperty("os.arch").equals("aarch64") ? "linux-arm64" : "linux-x64";
  }

  @Test
  void runsOnTheModulePath() throws Exception {
    assertEquals("3", Child.java(Add.class, onModulePath()).output());
  }

  @Test
  @Tag("full")
  void runsWithoutWarningsOnJdk25() throws Exception {
    List<String> options = new ArrayList<>(List.of(onModulePath()));
    options.add("--enable-native-access=dev.ferrule");
    assertEquals(
        "3", Child.java(Child.jdk25(), Add.class, options.toArray(String[]::new)).output());
  }

  private static String[] onModulePath() throws Exception {
    String modules = origin(Ferrule.class) + File.pathSeparator + origin(Indices.class);
    return new String[] {"-cp", origin(Add.class), "-p", modules, "--add-modules=dev.ferrule"};
  }

  private static String origin(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}
