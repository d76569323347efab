import dev.ferrule.TFloat32;
import embed.EmbedModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Embeds each line of texts.txt, and saves the vectors. */
final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    try (TFloat32 vectors = EmbedModule.embed(Files.readAllLines(Path.of("texts.txt")))) {
      vectors.save(Path.of("java.npy"));
      System.out.println(vectors.shape().extent(0) + " " + vectors.shape().extent(1));
    }
  }
}
