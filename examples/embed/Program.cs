// Embeds each line of texts.txt, and saves the vectors.
using Embed;
using Ferrule;

using NDArray<float> vectors = EmbedModule.Embed(File.ReadAllLines("texts.txt"));
vectors.Save("csharp.npy");
Console.WriteLine($"{vectors.Shape[0]} {vectors.Shape[1]}");
