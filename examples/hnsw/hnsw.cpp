// Approximate nearest neighbours, by hnswlib.
#include <cmath>
#include <ferrule/ferrule.hpp>

#include "graph_file.hpp"
namespace fr = ferrule;

using Rows = fr::View<const float, 2>;
using Filter = std::function<bool(std::int64_t)>;

enum class Metric { l2, inner_product };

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

class Index {
 public:
  Index(int dim, Metric metric, int links, int ef) : dim_(dim) {
    require(dim > 0, "dim must be positive");
    require(links >= 2 && links <= 10000, "links must be from 2 to 10000");
    require(ef > 0, "ef must be positive");
    if (metric == Metric::l2) space_ = std::make_unique<hnswlib::L2Space>(dim);
    if (metric == Metric::inner_product) space_ = std::make_unique<hnswlib::InnerProductSpace>(dim);
    graph_ = std::make_unique<Graph>(space_.get(), 1, links, ef);
  }

  static Index load(const std::filesystem::path& path, int dim, Metric metric) {
    Index index(dim, metric, 2, 1);
    index.graph_ = load_graph(path, *index.space_);
    return index;
  }
  void save(const std::filesystem::path& path) const { save_graph(path, *graph_); }

  void add(Rows vectors, fr::View<const std::int64_t, 1> ids) {
    check(vectors);
    for (std::int64_t i = 0; i < ids.size(); ++i) require(ids(i) >= 0, "an id is negative");
    const std::size_t room = graph_->getMaxElements();
    const std::size_t needed = graph_->getCurrentElementCount() + ids.size();
    if (needed > room) graph_->resizeIndex(std::max(needed, room + room / 2));
    for (std::int64_t i = 0; i < ids.size(); ++i) graph_->addPoint(&vectors(i, 0), ids(i));
  }

  Neighbors search(Rows queries, int k, const std::optional<Filter>& filter, int ef) const {
    check(queries);
    require(k > 0 && k <= size(), "k must be from 1 to the size, " + std::to_string(size()));
    require(ef > 0, "ef must be positive");
    Neighbors out{fr::Array<std::int64_t, 2>::empty({queries.shape(0), k}),
                  fr::Array<float, 2>::empty({queries.shape(0), k})};
    std::optional<DeferringFilter> accept(filter);
    for (std::int64_t q = 0; q < queries.shape(0); ++q) {
      auto found = graph_->searchKnnCloserFirst(&queries(q, 0), std::max(k, ef),
                                                accept ? &*accept : nullptr);
      if (accept) accept->last.value();  // Throws the filter's own exception.
      found.resize(k, {INFINITY, -1});
      for (int i = 0; i < k; ++i) std::tie(out.distances(q, i), out.ids(q, i)) = found[i];
    }
    return out;
  }

  int dim() const { return dim_; }
  std::int64_t size() const {
    return static_cast<std::int64_t>(graph_->getCurrentElementCount() - graph_->getDeletedCount());
  }

 private:
  void check(Rows rows) const {
    require(rows.shape(1) == dim_, "expected vectors of " + std::to_string(dim_) +
                                       " numbers, got " + std::to_string(rows.shape(1)));
    const auto finite = [](float x) { return std::isfinite(x); };
    require(std::all_of(rows.data(), rows.data() + rows.size(), finite), "a number is not finite");
  }

  int dim_;
  std::unique_ptr<hnswlib::SpaceInterface<float>> space_;
  std::unique_ptr<Graph> graph_;
};

FERRULE_MODULE(hnsw, m) {
  m.doc("Approximate nearest neighbours, by hnswlib.");
  m.enum_<Metric>("Metric", "A distance between vectors.")
      .value("l2", Metric::l2, "The squared Euclidean distance.")
      .value("inner_product", Metric::inner_product, "One minus the inner product.");
  m.record<Neighbors>("Neighbors", "A row for each query, nearest first.")
      .field("ids", &Neighbors::ids, "A row that found fewer than k ends in -1.")
      .field("distances", &Neighbors::distances, "Infinite where the id is -1.");
  m.class_<Index>("Index", "Vectors with ids. Any number of threads may use it.")
      .init<int, Metric, int, int>(fr::arg("dim"), fr::arg("metric") = Metric::l2,
                                   fr::arg("links", "Per vector: hnswlib's M.") = 16,
                                   fr::arg("ef", "Candidates to keep while adding.") = 200)
      .def_static("load", &Index::load, "Reads a file of hnswlib's, which names no metric.",
                  fr::arg("path"), fr::arg("dim"), fr::arg("metric") = Metric::l2)
      .def("save", &Index::save, "Writes a file, whole or not at all.", fr::arg("path"))
      .def("add", &Index::add, "Adds vectors, or replaces those whose ids it has.",
           fr::arg("vectors").shape("n, dim").contiguous(), fr::arg("ids").shape("n"))
      .def("search", &Index::search, "Finds the k nearest vectors to each query.",
           fr::arg("queries").shape("n, dim").contiguous(), fr::arg("k"),
           fr::arg("filter", "Whether an id may be found.") = std::nullopt,
           fr::arg("ef", "Candidates to keep: more is slower, and misses fewer.") = 64)
      .property("dim", &Index::dim, "The length of a vector.")
      .property("size", &Index::size, "The number of vectors.");
}
