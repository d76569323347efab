"""An Image is a ferrule.NDArray with fields and methods of its own."""

import ferrule
from images import ColorSpace, Image, total_red

pixels = memoryview(bytearray([9, 5, 1])).cast("B", (1, 1, 3))
image = Image(pixels, ColorSpace.RGB).swapped()
print(isinstance(image, ferrule.NDArray), image.space.name, image[0, 0, 0], total_red(image))
