package dev.ferrule.tests.arrays;

import dev.ferrule.tests.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the suite's Python, whose NumPy is the oracle. */
final class Python {
  private Python() {}

  static Path oracle(String name) {
    return Path.of(System.getProperty("ferrule.root"), "tests/oracles", name);
  }

  static List<String> run(String... arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(System.getProperty("ferrule.python")));
    command.addAll(List.of(arguments));
    return Child.start(command).output().lines().toList();
  }
}
