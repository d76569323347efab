// Makes an index from its description, filters a search, stores the index and awaits a search.
using Faiss;
using Faiss.Ferrule;

float[] points = [.. Enumerable.Range(0, 1000).Select(i => (float)i)];
using var scope = new Scope();
NDArray<float> line = NDArray.Wrap(points, points.Length, 1);
NDArray<float> query = NDArray.From([41.9f], 1, 1);

using var index = (IndexIVFFlat)FaissModule.IndexFactory(1, "IVF4,Flat");
try
{
    index.Add(line);
}
catch (FaissException error)
{
    Console.WriteLine(error.Message);
}

index.Cp.Niter = 5;
index.Train(line);
index.Add(line);

var (_, odd) = index.Search(query, 3, new SearchParametersIVF(new Odd(), nprobe: 4));
Console.WriteLine($"odd: {string.Join(' ', odd)}");

using var copy = Runtime.Deserialize<IndexIVFFlat>(Runtime.Serialize(index));
var (_, nearest) = await copy.SearchAsync(query, 3);
Console.WriteLine($"nearest: {string.Join(' ', nearest)}");

internal sealed class Odd : IDSelector
{
    public override bool IsMember(long id) => id % 2 == 1;
}
