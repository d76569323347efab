// Approximate nearest neighbours, by hnswlib.
#include <cmath>
#include <ferrule/ferrule.hpp>

#include "graph_file.hpp"
namespace fr = ferrule;

using Rows = fr::View<const float, 2>;
using Filter = std::function<bool(std::int64_t)>;

struct Neighbors {
  fr::Array<std::int64_t, 2> ids;
  fr::Array<float, 2> distances;
};

// hnswlib leaks if its filter throws, so a failure waits here, and lets the search end.
struct DeferringFilter : hnswlib::BaseFilterFunctor {
  explicit DeferringFilter(const Filter& accept) : accept(accept) {}
  bool operator()(hnswlib::labeltype id) override {
    if (last) last = fr::try_call(accept, static_cast<std::int64_t>(id));
    return !last || last.value();
  }
  const Filter& accept;
  fr::Result<bool> last = fr::try_call([] { return true; });
};

int dim(const Graph& graph) { return static_cast<int>(graph.data_size_ / sizeof(float)); }
std::size_t count(const Graph& graph) { return graph.cur_element_count - graph.num_deleted_; }

void check(const Graph& graph, Rows rows) {
  require(rows.shape(1) == dim(graph), "expected vectors of " + std::to_string(dim(graph)) +
                                           " numbers, got " + std::to_string(rows.shape(1)));
  const auto finite = [](float x) { return std::isfinite(x); };
  require(std::all_of(rows.data(), rows.data() + rows.size(), finite), "a number is not finite");
}

template <typename Kind>
Kind make_space(int dim) {
  require(dim > 0, "dim must be positive");
  return Kind(dim);
}

std::unique_ptr<Graph> make_graph(Space& space, int links, int ef) {
  require(links >= 2 && links <= 10000, "links must be from 2 to 10000");
  require(ef > 0, "ef must be positive");
  return std::make_unique<Graph>(&space, 1, links, ef);
}

void add(Graph& graph, Rows vectors, fr::View<const std::int64_t, 1> ids) {
  check(graph, vectors);
  for (std::int64_t i = 0; i < ids.size(); ++i) require(ids(i) >= 0, "an id is negative");
  const std::size_t room = graph.max_elements_, needed = graph.cur_element_count + ids.size();
  if (needed > room) graph.resizeIndex(std::max(needed, room + room / 2));
  for (std::int64_t i = 0; i < ids.size(); ++i) graph.addPoint(&vectors(i, 0), ids(i));
}

Neighbors search(const Graph& graph, Rows rows, int k, const std::optional<Filter>& keep, int ef) {
  check(graph, rows);
  require(k > 0 && std::size_t(k) <= count(graph),
          "k must be from 1 to the size, " + std::to_string(count(graph)));
  require(ef > 0, "ef must be positive");
  Neighbors out{fr::Array<std::int64_t, 2>::empty({rows.shape(0), k}),
                fr::Array<float, 2>::empty({rows.shape(0), k})};
  std::optional<DeferringFilter> accept(keep);
  for (std::int64_t q = 0; q < rows.shape(0); ++q) {
    auto found =
        graph.searchKnnCloserFirst(&rows(q, 0), std::max(k, ef), keep ? &*accept : nullptr);
    if (accept) accept->last.value();  // Throws the filter's own exception.
    found.resize(k, {INFINITY, -1});
    for (int i = 0; i < k; ++i) std::tie(out.distances(q, i), out.ids(q, i)) = found[i];
  }
  return out;
}

FERRULE_MODULE(hnsw, m) {
  m.doc("Approximate nearest neighbours, by hnswlib.");
  m.class_<Space>("Space", "A length of vectors, and a distance between them.");
  m.class_<hnswlib::L2Space, Space>("L2Space", "The squared Euclidean distance.")
      .factory(make_space<hnswlib::L2Space>, fr::arg("dim"));
  m.class_<hnswlib::InnerProductSpace, Space>("InnerProductSpace", "One minus the inner product.")
      .factory(make_space<hnswlib::InnerProductSpace>, fr::arg("dim"));
  m.record<Neighbors>("Neighbors", "A row for each query, nearest first.")
      .field("ids", &Neighbors::ids, "A row that found fewer than k ends in -1.")
      .field("distances", &Neighbors::distances, "Infinite where the id is -1.");
  m.class_<Graph>("Index", "Vectors with ids. It keeps its space, and any thread may use it.")
      .factory(make_graph, fr::arg("space"), fr::arg("links", "Per vector: hnswlib's M.") = 16,
               fr::arg("ef", "Candidates to keep while adding.") = 200)
      .def_static("load", load_graph, "Reads a file of hnswlib's, which names no distance.",
                  fr::arg("path"), fr::arg("space").kept())
      .def("save", save_graph, "Writes a file, whole or not at all.", fr::arg("path"))
      .def("add", add, "Adds vectors, or replaces those whose ids it has.",
           fr::arg("vectors").shape("n, dim").contiguous(), fr::arg("ids").shape("n"))
      .def("search", search, "Finds the k nearest vectors to each query.",
           fr::arg("queries").shape("n, dim").contiguous(), fr::arg("k"),
           fr::arg("filter", "Whether an id may be found.") = std::nullopt,
           fr::arg("ef", "Candidates to keep: more is slower, and misses fewer.") = 64)
      .property("dim", dim, "The length of a vector.")
      .def("__len__", count);
}
