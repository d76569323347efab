// Builds, saves and loads an index, and checks its recall against brute force.
using Ferrule;
using Hnsw;
using Index = Hnsw.Index;

const int Count = 2000, Queries = 50, Dim = 16, K = 10;

var random = new Random(0);
float[] vectors = [.. Enumerable.Range(0, Count * Dim).Select(_ => random.NextSingle())];
float[] queries = [.. Enumerable.Range(0, Queries * Dim).Select(_ => random.NextSingle())];
long[] ids = [.. Enumerable.Range(0, Count).Select(id => (long)id)];

using var scope = new Scope();
using (var index = new Index(new L2Space(Dim)))
{
    index.Add(NDArray.Wrap(vectors, Count, Dim), ids);
    index.Save("csharp.hnsw");
}

using (var index = Index.Load("csharp.hnsw", new L2Space(Dim)))
{
    NDArray<float> rows = NDArray.Wrap(queries, Queries, Dim);
    Check("all", index.Search(rows, K), ids);
    Check("even", index.Search(rows, K, filter: id => id % 2 == 0), ids.Where(id => id % 2 == 0));
}

void Check(string name, Neighbors found, IEnumerable<long> allowed)
{
    double recall = Enumerable.Range(0, Queries).Average(q =>
        allowed.OrderBy(id => Distance(q, id)).Take(K).Intersect(found.Ids[q, ..]).Count() / (double)K);
    Console.WriteLine(FormattableString.Invariant($"{name}: recall {recall:F3}"));
    if (recall < 0.95)
    {
        throw new InvalidOperationException("That is too low.");
    }
}

double Distance(int q, long id) =>
    Enumerable.Range(0, Dim).Sum(i => Math.Pow(queries[(q * Dim) + i] - vectors[(id * Dim) + i], 2));
