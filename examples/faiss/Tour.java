import faiss.FaissException;
import faiss.FaissModule;
import faiss.IDSelector;
import faiss.Index;
import faiss.IndexIVFFlat;
import faiss.SearchParametersIVF;
import faiss.ferrule.Ferrule;
import faiss.ferrule.TFloat32;
import faiss.ferrule.TInt64;

/** Makes an index from its description, filters a search, stores the index and awaits a search. */
final class Tour {
  private Tour() {}

  private static final class Odd extends IDSelector {
    @Override
    public boolean isMember(long id) {
      return id % 2 == 1;
    }
  }

  public static void main(String[] args) {
    float[] points = new float[1000];
    for (int i = 0; i < points.length; i++) {
      points[i] = i;
    }
    try (TFloat32 line = TFloat32.copyOf(points, points.length, 1);
        TFloat32 query = TFloat32.copyOf(new float[][] {{41.9f}});
        IndexIVFFlat index = (IndexIVFFlat) FaissModule.indexFactory(1, "IVF4,Flat")) {
      try {
        index.add(line);
      } catch (FaissException error) {
        System.out.println(error.getMessage());
      }
      index.cp().setNiter(5);
      index.train(line);
      index.add(line);

      print("odd", index.search(query, 3, new SearchParametersIVF(new Odd(), 4)).second());

      try (Index copy = (Index) Ferrule.deserialize(Ferrule.serialize(index))) {
        print("nearest", copy.searchAsync(query, 3).join().second());
      }
    }
  }

  private static void print(String name, TInt64 ids) {
    System.out.println(
        name + ": " + ids.getLong(0, 0) + " " + ids.getLong(0, 1) + " " + ids.getLong(0, 2));
  }
}
