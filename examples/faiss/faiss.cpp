// Similarity search, by faiss. README.md says how this differs from its draft.
#include <faiss/IndexFlat.h>
#include <faiss/IndexHNSW.h>
#include <faiss/IndexIDMap.h>
#include <faiss/IndexIVFFlat.h>
#include <faiss/IndexIVFPQ.h>
#include <faiss/IndexPreTransform.h>
#include <faiss/impl/FaissException.h>
#include <faiss/impl/IDSelector.h>
#include <faiss/impl/io.h>
#include <faiss/index_factory.h>
#include <faiss/index_io.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <ferrule/ferrule.hpp>
#include <regex>
namespace fr = ferrule;

using faiss::Index;
using Id = Index::idx_t;
using Ids = fr::View<const Id, 1>;
using Rows = fr::View<const float, 2>;

static void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// A size. faiss divides by most of its sizes, and checks few.
struct Positive {
  operator int() const { return value; }
  int value;
};

template <>
struct fr::Convert<Positive> {
  using As = int;
  static int to(Positive size) { return size; }
  static Positive from(int size) {
    require(size > 0, "it must be positive");
    return {size};
  }
};

namespace {

// ---- What faiss takes on trust

template <typename T>
const T* as(const Index& index) {
  return dynamic_cast<const T*>(&index);
}

void check_rows(const Index& index, Rows x) {
  if (x.shape(1) != index.d) {
    throw std::invalid_argument("expected vectors of " + std::to_string(index.d) +
                                " numbers, got " + std::to_string(x.shape(1)));
  }
  // Where every distance overflows, k-means finds no nearest centroid, and aborts.
  const auto fits = [](float number) { return std::abs(number) <= 1e15F; };
  require(std::all_of(x.data(), x.data() + x.size(), fits), "a number is NaN, or beyond 1e15");
}

// Callers can change a quantizer, and faiss aborts if one names a list that does not exist.
void check_ready(const Index& index) {
  if (!index.is_trained) throw faiss::FaissException("the index is not trained");
  if (const auto* ivf = as<faiss::IndexIVF>(index)) {
    const Index& quantizer = *ivf->quantizer;
    if (quantizer.ntotal != static_cast<Id>(ivf->nlist) || as<faiss::IndexIDMap>(quantizer) ||
        as<faiss::IndexIVF>(quantizer)) {
      throw faiss::FaissException("the quantizer does not number one centroid for each list");
    }
  }
}

// ---- Arrays in place of pointers and counts

void train(Index& index, Rows x) {
  check_rows(index, x);
  index.train(x.shape(0), x.data());
}

void add(Index& index, Rows x) {
  check_rows(index, x);
  check_ready(index);
  if (x.size()) index.add(x.shape(0), x.data());
}

void add_with_ids(Index& index, Rows x, Ids ids) {
  check_rows(index, x);
  check_ready(index);
  if (x.size()) index.add_with_ids(x.shape(0), x.data(), ids.data());
}

// faiss has one interrupt hook for the whole process, so a search stops between batches instead.
auto search(const Index& index, Rows x, Positive k, const faiss::SearchParameters* params,
            const fr::StopToken& stop) {
  constexpr Id kBatch = 256;
  check_rows(index, x);
  check_ready(index);
  const Id count = x.shape(0);
  auto distances = fr::Array<float, 2>::empty({count, k.value});
  auto labels = fr::Array<Id, 2>::empty({count, k.value});
  if (index.ntotal == 0) {  // faiss would leave the results unwritten.
    const float worst = index.metric_type == faiss::METRIC_L2 ? FLT_MAX : -FLT_MAX;
    std::fill_n(distances.data(), distances.size(), worst);
    std::fill_n(labels.data(), labels.size(), -1);
  }
  for (Id row = 0; row < count && index.ntotal > 0; row += kBatch) {
    stop.check();
    index.search(std::min(kBatch, count - row), &x(row, 0), k, &distances(row, 0), &labels(row, 0),
                 params);
  }
  return std::pair(std::move(distances), std::move(labels));
}

fr::Array<float, 1> reconstruct(const Index& index, Id key) {
  if (!as<faiss::IndexIDMap>(index) && (key < 0 || key >= index.ntotal)) {
    throw std::out_of_range("no vector has the id " + std::to_string(key));
  }
  auto vector = fr::Array<float, 1>::empty({index.d});
  index.reconstruct(key, vector.data());
  return vector;
}

// ---- Making, weighing and storing

Index* index_factory(Positive d, const char* description, faiss::MetricType metric) {
  static const std::regex too_small(R"((^|\D)0+(?!\d)|HNSW0*1(?!\d))");
  static const std::regex unsafe("NSG|RQ|LSQ");  // These abort or hang on ordinary calls.
  require(std::strlen(description) < 1000, "the description is too long");
  require(!std::regex_search(description, too_small), "a size in the description is too small");
  require(!std::regex_search(description, unsafe), "NSG and additive quantizers are not supported");
  return faiss::index_factory(d, description, metric);
}

// The vectors, ids and links, which are all that grows.
std::size_t bytes_of(const Index& index) {
  if (const auto* flat = as<faiss::IndexFlatCodes>(index)) return flat->codes.capacity();
  if (const auto* ivf = as<faiss::IndexIVF>(index)) {
    const std::size_t quantizer = ivf->own_fields ? bytes_of(*ivf->quantizer) : 0;
    return quantizer + index.ntotal * (ivf->code_size + sizeof(Id));
  }
  if (const auto* graph = as<faiss::IndexHNSW>(index)) {
    return bytes_of(*graph->storage) + graph->hnsw.neighbors.capacity() * sizeof(int);
  }
  if (const auto* map = as<faiss::IndexIDMap>(index)) {
    return bytes_of(*map->index) + map->id_map.capacity() * sizeof(Id);
  }
  if (const auto* chain = as<faiss::IndexPreTransform>(index)) return bytes_of(*chain->index);
  return index.ntotal * index.d * sizeof(float);
}

// faiss's own format, and its FNV-1a hash: faiss follows whatever sizes and links it reads.
using State = std::pair<fr::Array<const std::uint8_t, 1>, std::uint64_t>;

std::uint64_t hash_of(const std::vector<std::uint8_t>& bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

State save(const Index& index) {
  faiss::VectorIOWriter writer;
  faiss::write_index(&index, &writer);
  const std::uint64_t hash = hash_of(writer.data);
  return {fr::Array<std::uint8_t, 1>::adopt(std::move(writer.data)), hash};
}

std::unique_ptr<Index> load(const State& state) {
  faiss::VectorIOReader reader;
  for (Id i = 0; i < state.first.size(); ++i) reader.data.push_back(state.first(i));
  require(hash_of(reader.data) == state.second, "the stored index is damaged");
  return std::unique_ptr<Index>(faiss::read_index(&reader));
}

// A member to change in place. A `.field` could be replaced too, by one that does not fit.
template <typename Owner, typename Member>
auto part(Member Owner::* member) {
  return [member](Owner& self) -> Member& { return self.*member; };
}

// ---- Selectors

struct HostIDSelector : fr::Trampoline<faiss::IDSelector> {
  using Trampoline::Trampoline;
  // faiss calls it inside OpenMP regions, which no exception may leave.
  bool is_member(Id id) const override {
    return defer_errors([&]() -> bool { FERRULE_OVERRIDE_PURE(is_member, id); }, false);
  }
};

// With faiss's own, a flat index reads out of bounds if the range starts past its end.
struct Range : faiss::IDSelector {
  Range(Id imin, Id imax) : imin(imin), imax(imax) {}
  bool is_member(Id id) const override { return imin <= id && id < imax; }
  Id imin, imax;
};

template <typename Parameters>
Parameters selecting(faiss::IDSelector* sel) {
  Parameters params;
  params.sel = sel;
  return params;
}

}  // namespace

FERRULE_MODULE(faiss, m) {
  m.doc("Similarity search among dense vectors, by faiss.");
  const auto x = fr::arg("x", "A vector in each row.").shape("n, d").contiguous();
  const auto d = fr::arg("d", "The length of a vector.");
  const auto metric = fr::arg("metric") = faiss::METRIC_L2;
  const auto quantizer = fr::arg("quantizer", "Holds the centroids of the lists.").kept();
  const auto nlist = fr::arg("nlist", "The number of lists.");
  const auto sel = fr::arg("sel", "Which ids may be found.").kept() = nullptr;

  m.exception<faiss::FaissException>("FaissException", "faiss refused, or failed.");

  m.enum_<faiss::MetricType>("MetricType", "What makes two vectors near.")
      .value("METRIC_INNER_PRODUCT", faiss::METRIC_INNER_PRODUCT, "A large inner product.")
      .value("METRIC_L2", faiss::METRIC_L2, "A small squared Euclidean distance.");
  m.constant("METRIC_INNER_PRODUCT", faiss::METRIC_INNER_PRODUCT, "As in MetricType.");
  m.constant("METRIC_L2", faiss::METRIC_L2, "As in MetricType.");

  m.class_<faiss::IDSelector, HostIDSelector>("IDSelector",
                                              "A set of ids. Derive your own from it.")
      .init<>()
      .def_abstract("is_member", &faiss::IDSelector::is_member,
                    "Whether it holds an id. A search calls it on several threads.", fr::arg("id"));
  m.class_<Range, faiss::IDSelector>("IDSelectorRange", "From imin to below imax.")
      .init<Id, Id>(fr::arg("imin"), fr::arg("imax"));
  m.class_<faiss::IDSelectorBatch, faiss::IDSelector>("IDSelectorBatch", "The ids of an array.")
      .factory([](Ids ids) { return faiss::IDSelectorBatch(ids.size(), ids.data()); },
               fr::arg("ids").contiguous().copied());
  m.class_<faiss::IDSelectorNot, faiss::IDSelector>("IDSelectorNot", "The ids that another lacks.")
      .init<const faiss::IDSelector*>(fr::arg("sel").kept());

  m.class_<faiss::SearchParameters>("SearchParameters", "The settings of one search.")
      .factory(selecting<faiss::SearchParameters>, sel)
      .field("sel", &faiss::SearchParameters::sel, "Which ids may be found. Without it, all may.");
  m.class_<faiss::SearchParametersIVF, faiss::SearchParameters>("SearchParametersIVF",
                                                                "Those for an IndexIVF.")
      .factory(
          [](faiss::IDSelector* sel, Positive nprobe) {
            auto params = selecting<faiss::SearchParametersIVF>(sel);
            params.nprobe = nprobe;
            return params;
          },
          sel, fr::arg("nprobe") = 1)
      .field("nprobe", &faiss::SearchParametersIVF::nprobe, "In place of the index's own.");
  m.class_<faiss::SearchParametersHNSW, faiss::SearchParameters>("SearchParametersHNSW",
                                                                 "Those for an IndexHNSW.")
      .factory(selecting<faiss::SearchParametersHNSW>, sel)
      .field("efSearch", &faiss::SearchParametersHNSW::efSearch, "Lowers the index's own.");

  m.class_<faiss::ClusteringParameters>("ClusteringParameters", "How k-means trains.")
      .field("niter", &faiss::ClusteringParameters::niter, "Its rounds.")
      .field("seed", &faiss::ClusteringParameters::seed, "Chooses its first centroids.")
      .field("min_points_per_centroid", &faiss::ClusteringParameters::min_points_per_centroid,
             "With fewer, it prints a warning.");
  m.class_<faiss::ProductQuantizer>("ProductQuantizer", "Encodes a vector part by part.")
      .property("M", &faiss::ProductQuantizer::M, "The number of parts.")
      .property("nbits", &faiss::ProductQuantizer::nbits, "The bits in each part's code.")
      .field("cp", &faiss::ProductQuantizer::cp, "How each part's codes are trained.");
  m.class_<faiss::HNSW>("HNSW", "A graph of near vectors, in layers.")
      .field("efConstruction", &faiss::HNSW::efConstruction, "Candidates to keep while adding.")
      .field("efSearch", &faiss::HNSW::efSearch, "Candidates to keep while searching.");

  m.class_<Index>("Index", "Vectors to search among. Searches run side by side.")
      .property("d", &Index::d, "The length of a vector.")
      .property("ntotal", &Index::ntotal, "How many vectors it holds.")
      .property("is_trained", &Index::is_trained, "Whether it is ready for vectors.")
      .property("metric_type", &Index::metric_type, "What makes two vectors near.")
      .def("train", train, "Learns how vectors like these are spread, if it needs to.", x)
      .def("add", add, "Adds vectors, with ids that count on from ntotal.", x)
      .def("add_with_ids", add_with_ids, "Adds vectors with your ids, if it can store ids.", x,
           fr::arg("ids").shape("n").contiguous())
      .def("search", search,
           "Gives the distances and ids of the k vectors nearest each row. -1 is the id of none.",
           x, fr::arg("k"), fr::arg("params") = nullptr, fr::async())
      .def("reconstruct", reconstruct, "Gives a vector, as exactly as it is stored.",
           fr::arg("key"))
      .def("reset", &Index::reset, "Drops the vectors, and keeps the training.")
      .native_size(bytes_of)
      .serial(save, load);

  m.class_<faiss::IndexFlat, Index>("IndexFlat", "Compares a query with every vector: it is exact.")
      .init<Positive, faiss::MetricType>(d, metric);
  m.class_<faiss::IndexFlatL2, faiss::IndexFlat>("IndexFlatL2", "Exact, by Euclidean distance.")
      .init<Positive>(d);
  m.class_<faiss::IndexFlatIP, faiss::IndexFlat>("IndexFlatIP", "Exact, by inner product.")
      .init<Positive>(d);
  m.class_<faiss::IndexPQ, Index>("IndexPQ", "Compares a query with a short code for each vector.")
      .property("pq", part(&faiss::IndexPQ::pq), "What makes the codes.", fr::stable());

  m.class_<faiss::IndexIVF, Index>("IndexIVF",
                                   "Sorts vectors into lists, and searches a few lists.")
      .property("nlist", &faiss::IndexIVF::nlist, "The number of lists.")
      .property(
          "quantizer", [](const faiss::IndexIVF& self) { return self.quantizer; },
          "Holds the centroids of the lists.", fr::stable())
      .field("nprobe", &faiss::IndexIVF::nprobe, "Lists to search: more miss fewer neighbours.")
      .field("cp", &faiss::IndexIVF::cp, "How the centroids are trained.")
      .def("make_direct_map", &faiss::IndexIVF::make_direct_map,
           "Notes where each vector lies, which reconstruct needs.",
           fr::arg("new_maintain_direct_map") = true);
  m.class_<faiss::IndexIVFFlat, faiss::IndexIVF>("IndexIVFFlat", "Its lists hold whole vectors.")
      .init<Index*, Positive, Positive, faiss::MetricType>(quantizer, d, nlist, metric);
  m.class_<faiss::IndexIVFPQ, faiss::IndexIVF>("IndexIVFPQ", "Its lists hold short codes.")
      .init<Index*, Positive, Positive, Positive, Positive, faiss::MetricType>(
          quantizer, d, nlist, fr::arg("M", "The parts of a vector."),
          fr::arg("nbits_per_idx", "The bits in each part's code."), metric)
      .property("pq", part(&faiss::IndexIVFPQ::pq), "What makes the codes.", fr::stable());

  m.class_<faiss::IndexHNSW, Index>("IndexHNSW", "Walks a graph towards the query.")
      .property("hnsw", part(&faiss::IndexHNSW::hnsw), "The graph.", fr::stable());
  m.class_<faiss::IndexHNSWFlat, faiss::IndexHNSW>("IndexHNSWFlat", "Its nodes are whole vectors.")
      .factory(
          [](Positive d, int links, faiss::MetricType metric) {
            require(links > 1 && links <= 10000, "M must be from 2 to 10000");
            return std::make_unique<faiss::IndexHNSWFlat>(d, links, metric);
          },
          d, fr::arg("M", "The links of a node."), metric);

  m.class_<faiss::IndexIDMap, Index>("IndexIDMap", "Gives your ids to another index's vectors.");
  m.class_<faiss::IndexPreTransform, Index>("IndexPreTransform", "Transforms each vector first.");

  m.def("index_factory", index_factory, "Makes the index that a text such as IVF64,PQ8 describes.",
        d, fr::arg("description"), metric, fr::owned());
}
