import dev.ferrule.TUInt8;
import images.ColorSpace;
import images.Image;
import images.ImagesModule;

/** An Image is a TUInt8 with fields and methods of its own. */
final class Main {
  private Main() {}

  public static void main(String[] args) {
    try (TUInt8 pixels = TUInt8.vectorOf(9, 5, 1);
        Image original = new Image(pixels.reshape(1, 1, 3), ColorSpace.RGB);
        Image image = original.swapped()) {
      TUInt8 plain = image;
      System.out.println(
          image.space() + " " + plain.getInt(0, 0, 0) + " " + ImagesModule.totalRed(image));
    }
  }
}
