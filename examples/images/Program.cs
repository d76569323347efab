// An Image is an NDArray<byte> with fields and methods of its own.
using System;
using Ferrule;
using Images;

using NDArray<byte> pixels = NDArray.From(new byte[] { 9, 5, 1 }, 1, 1, 3);
using var original = new Image(pixels, ColorSpace.Rgb);
using Image image = original.Swapped();
NDArray<byte> plain = image;
Console.WriteLine($"{image.Space} {plain[0, 0, 0]} {ImagesModule.TotalRed(image)}");
