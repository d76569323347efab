import faiss.*;
import faiss.ferrule.*;
import java.io.*;
import java.nio.file.*;
import java.util.EmptyStackException;
import java.util.concurrent.*;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

/** Uses every feature of examples/faiss, on the files that test_faiss.py writes. */
final class Checks {
  private static final TFloat32 BASE = (TFloat32) NDArray.load(Path.of("base.npy"));
  private static final TFloat32 QUERIES = (TFloat32) NDArray.load(Path.of("queries.npy"));
  private static final int D = 16;

  private Checks() {}

  private static final class Selector extends IDSelector {
    private final LongPredicate accept;

    Selector(LongPredicate accept) {
      this.accept = accept;
    }

    @Override
    public boolean isMember(long id) {
      return accept.test(id);
    }
  }

  public static void main(String[] args) throws Exception {
    results();
    classes();
    parts();
    errors();
    storing();
    stopping();
    threads();
    leaks();
    System.out.println("passed");
  }

  private static void results() throws Exception {
    Index index = filled(new IndexFlatL2(D));
    var found = index.searchAsync(QUERIES, 5).get();
    found.first().save(Path.of("java-distances.npy"));
    found.second().save(Path.of("java-ids.npy"));
    SearchParameters params = new SearchParameters(new Selector(id -> id % 3 == 0));
    System.gc();
    index.search(QUERIES, 5, params).second().save(Path.of("java-selected.npy"));
  }

  private static void classes() {
    check(FaissModule.indexFactory(D, "Flat") instanceof IndexFlat);
    check(FaissModule.indexFactory(D, "IVF4,PQ4") instanceof IndexIVFPQ);
    check(FaissModule.indexFactory(D, "HNSW8") instanceof IndexHNSWFlat);
    check(FaissModule.indexFactory(D, "IVF4,SQ8") instanceof IndexIVF);
  }

  private static void parts() {
    IndexIVFPQ index;
    try (Index quantizer = new IndexFlatL2(D)) {
      index = new IndexIVFPQ(quantizer, D, 4, 4, 4);
    }
    System.gc();
    ClusteringParameters inner = index.pq().cp();
    inner.setNiter(3);
    filled(index);
    check(index.quantizer() instanceof IndexFlatL2 && index.quantizer().ntotal() == 4);
    check(index.pq().cp().niter() == 3);
    index.close();
    check(inner.niter() == 3);
  }

  private static void errors() {
    Index index = filled(new IndexFlatL2(D));
    fails(IllegalArgumentException.class, () -> index.add(TFloat32.ofShape(2, D + 1)));
    fails(IllegalArgumentException.class, () -> index.add(TFloat32.ofShape(D)));
    fails(IllegalArgumentException.class, () -> index.search(QUERIES, 0));
    fails(IllegalArgumentException.class, () -> FaissModule.indexFactory(D, "PQ0"));
    fails(FaissException.class, () -> FaissModule.indexFactory(D, "Nonsense"));
    fails(IndexOutOfBoundsException.class, () -> index.reconstruct(-1));
    EmptyStackException own = new EmptyStackException();
    Selector failing =
        new Selector(
            id -> {
              throw own;
            });
    check(
        own
            == fails(
                own.getClass(), () -> index.search(QUERIES, 1, new SearchParameters(failing))));
    index.close();
    fails(IllegalStateException.class, () -> index.search(QUERIES, 1));
  }

  private static void storing() throws Exception {
    byte[] stored = Files.readAllBytes(Path.of("index.bin"));
    IndexIVFFlat index = (IndexIVFFlat) Ferrule.deserialize(stored);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(index);
    }
    Object copy = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    ((IndexIVFFlat) copy).search(QUERIES, 5).second().save(Path.of("java-restored.npy"));
    stored[stored.length / 2] ^= 1;
    fails(IllegalArgumentException.class, () -> Ferrule.deserialize(stored));
  }

  /** Each search would take many minutes, and reset waits until it has ended. */
  private static void stopping() throws Exception {
    TFloat32 many = TFloat32.ofShape(4_000_000, 1);
    Index index = new IndexFlatL2(1);
    index.add(TFloat32.ofShape(200_000, 1));
    Thread main = Thread.currentThread();
    CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(main::interrupt);
    fails(CancellationException.class, () -> index.search(many, 1));
    check(Thread.interrupted());
    Future<?> search = index.searchAsync(many, 1);
    Thread.sleep(200);
    check(search.cancel(true));
    index.reset();
  }

  private static void threads() {
    Index index = filled(FaissModule.indexFactory(D, "IVF4,Flat"));
    SearchParameters params = new SearchParametersIVF(new Selector(id -> id % 2 == 0), 4);
    TInt64 expected = index.search(QUERIES, 5, params).second();
    IntStream.range(0, 8)
        .mapToObj(turn -> index.searchAsync(QUERIES, 5, params))
        .toList()
        .forEach(search -> check(search.join().second().equals(expected)));
  }

  @SuppressWarnings("try")
  private static void leaks() throws InterruptedException {
    Ferrule.Live before = settled();
    TFloat32 row = TFloat32.ofShape(1, D);
    for (int turn = 0; turn < 2000; turn++) {
      try (Scope scope = Scope.open();
          Index index = new IndexFlatL2(D);
          IDSelector selector = new Selector(id -> true);
          SearchParameters params = new SearchParameters(selector)) {
        index.add(BASE);
        check(Ferrule.live().bytes() >= before.bytes() + BASE.size() * Float.BYTES);
        index.search(row, 1, params);
      }
    }
    row.close();
    check(settled().equals(before));
  }

  /** What is alive, once the collector has freed all that it can. */
  private static Ferrule.Live settled() throws InterruptedException {
    for (int round = 0; round < 5; round++) {
      System.gc();
      Thread.sleep(100);
    }
    return Ferrule.live();
  }

  private static Index filled(Index index) {
    index.train(BASE);
    index.add(BASE);
    return index;
  }

  private static Throwable fails(Class<? extends Throwable> expected, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException error) {
      if (error.getClass() != expected) {
        throw error;
      }
      return error;
    }
    throw new AssertionError("no " + expected);
  }

  private static void check(boolean condition) {
    if (!condition) {
      throw new AssertionError();
    }
  }
}
