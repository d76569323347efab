import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.example.drawing.Series;
import org.example.drawing.ferrule.TFloat32;

/** Reads a standalone package's stream. With a path, it writes the stream there. */
final class Standalone {
  public static void main(String[] args) throws IOException, ClassNotFoundException {
    if (args.length > 0) {
      try (var out = new ObjectOutputStream(Files.newOutputStream(Path.of(args[0])))) {
        out.writeObject(new Series(List.of(1.0, 2.0)));
        out.writeObject(TFloat32.vectorOf(1, 2));
      }
      return;
    }
    try (var in = new ObjectInputStream(Files.newInputStream(Path.of("standalone-stream.bin")))) {
      if (((Series) in.readObject()).get(1) != 2 || ((TFloat32) in.readObject()).getFloat(1) != 2) {
        throw new AssertionError("the stream reads differently");
      }
    }
    System.out.println("passed");
  }
}
