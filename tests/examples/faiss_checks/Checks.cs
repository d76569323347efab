// Uses every feature of examples/faiss, on the files that test_faiss.py writes.
using Faiss;
using Faiss.Ferrule;
using static Faiss.FaissModule;
using Index = Faiss.Index;

const int D = 16;
var vectors = (NDArray<float>)NDArray.Load("base.npy");
var queries = (NDArray<float>)NDArray.Load("queries.npy");

// First, while nothing else waits to be collected.
Leaks();
await Results();
Classes();
Parts();
Errors();
Storing();
await Stopping();
await Threads();
Console.WriteLine("passed");

void Leaks()
{
    using var row = NDArray.Zeros<float>(1, D);
    new IndexFlatL2(D).Dispose();
    var before = Runtime.Live();
    for (int turn = 0; turn < 2000; turn++)
    {
        Turn();
    }

    // A subclass's native side goes when its last object is collected.
    Collect();
    Check(Runtime.Live() == before);

    void Turn()
    {
        using var scope = new Scope();
        using var index = new IndexFlatL2(D);
        using var selector = new Selector(id => true);
        using var parameters = new SearchParameters(selector);
        index.Add(vectors);
        Check(Runtime.Live().Bytes >= before.Bytes + (vectors.Size * sizeof(float)));
        index.Search(row, 1, parameters);
    }
}

async Task Results()
{
    Index index = Filled(new IndexFlatL2(D));
    var (distances, ids) = await index.SearchAsync(queries, 5);
    distances.Save("csharp-distances.npy");
    ids.Save("csharp-ids.npy");
    var parameters = new SearchParameters(new Selector(id => id % 3 == 0));
    Collect();
    index.Search(queries, 5, parameters).Item2.Save("csharp-selected.npy");
}

void Classes()
{
    Check(IndexFactory(D, "Flat") is IndexFlat);
    Check(IndexFactory(D, "IVF4,PQ4") is IndexIVFPQ);
    Check(IndexFactory(D, "HNSW8") is IndexHNSWFlat);
    Check(IndexFactory(D, "IVF4,SQ8") is IndexIVF);
}

void Parts()
{
    var quantizer = new IndexFlatL2(D);
    var index = new IndexIVFPQ(quantizer, D, 4, 4, 4);
    quantizer.Dispose();
    Collect();
    ClusteringParameters inner = index.Pq.Cp;
    inner.Niter = 3;
    Filled(index);
    Check(index is { Quantizer: IndexFlatL2 { Ntotal: 4 }, Pq.Cp.Niter: 3 });
    index.Dispose();
    Check(inner.Niter == 3);
}

void Errors()
{
    Index index = Filled(new IndexFlatL2(D));
    Fails<ArgumentException>(() => index.Add(NDArray.Zeros<float>(2, D + 1)));
    Fails<ArgumentException>(() => index.Add(NDArray.Zeros<float>(D)));
    Fails<ArgumentException>(() => index.Search(queries, 0));
    Fails<ArgumentException>(() => IndexFactory(D, "PQ0"));
    Fails<FaissException>(() => IndexFactory(D, "Nonsense"));
    Fails<ArgumentOutOfRangeException>(() => index.Reconstruct(-1));
    var own = new TimeoutException();
    var failing = new SearchParameters(new Selector(id => throw own));
    Check(Fails<TimeoutException>(() => index.Search(queries, 1, failing)) == own);
    index.Dispose();
    Fails<ObjectDisposedException>(() => index.Search(queries, 1));
}

void Storing()
{
    byte[] stored = File.ReadAllBytes("index.bin");
    var copy = Runtime.Deserialize<Index>(Runtime.Serialize(Runtime.Deserialize<Index>(stored)));
    ((IndexIVFFlat)copy).Search(queries, 5).Item2.Save("csharp-restored.npy");
    stored[stored.Length / 2] ^= 1;
    Fails<ArgumentException>(() => Runtime.Deserialize<Index>(stored));
}

// Each search would take many minutes, and Reset waits until it has ended.
async Task Stopping()
{
    var many = NDArray.Zeros<float>(4_000_000, 1);
    var index = new IndexFlatL2(1);
    index.Add(NDArray.Zeros<float>(200_000, 1));
    Fails<OperationCanceledException>(() => index.Search(many, 1, null, Soon()));
    Task search = index.SearchAsync(many, 1, null, Soon());
    await Task.WhenAny(search);
    Check(search.IsCanceled);
    index.Reset();
}

async Task Threads()
{
    Index index = Filled(IndexFactory(D, "IVF4,Flat"));
    var parameters = new SearchParametersIVF(new Selector(id => id % 2 == 0), nprobe: 4);
    long[] expected = index.Search(queries, 5, parameters).Item2.ToArray();
    var all = await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => index.SearchAsync(queries, 5, parameters)));
    Check(all.All(found => found.Item2.SequenceEqual(expected)));
}

Index Filled(Index index)
{
    index.Train(vectors);
    index.Add(vectors);
    return index;
}

static CancellationToken Soon() => new CancellationTokenSource(200).Token;

static void Collect()
{
    GC.Collect();
    GC.WaitForPendingFinalizers();
}

static T Fails<T>(Action action)
    where T : Exception
{
    try
    {
        action();
    }
    catch (T error) when (error.GetType() == typeof(T))
    {
        return error;
    }

    throw new InvalidOperationException($"no {typeof(T)}");
}

static void Check(bool condition)
{
    if (!condition)
    {
        throw new InvalidOperationException("a check failed");
    }
}

internal sealed class Selector(Func<long, bool> accept) : IDSelector
{
    public override bool IsMember(long id) => accept(id);
}
