// Keeps images channels-last from one convolution to the next, as the kernels want them.
//
// A node that can work in that layout is made to write a twin of its output. A conversion then
// makes the original from the twin, and is removed later if every reader has moved to the twin.
#include <map>

#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** Operators that treat each element by itself, and whose other inputs are scalars. */
constexpr std::string_view kUnary[] = {
    "Abs",         "Celu",           "Clip",      "Elu",      "Erf",      "Exp",  "Gelu",
    "HardSigmoid", "HardSwish",      "LeakyRelu", "Log",      "Mish",     "Neg",  "Reciprocal",
    "Relu",        "Selu",           "Sigmoid",   "Softplus", "Softsign", "Sqrt", "Swish",
    "Tanh",        "ThresholdedRelu"};
/** Operators that broadcast all of their inputs. */
constexpr std::string_view kBroadcasting[] = {"Add", "Div",   "Max", "Mean", "Min",
                                              "Mul", "PRelu", "Pow", "Sub",  "Sum"};

bool is_among(const Node* node, std::span<const std::string_view> types) {
  return std::any_of(types.begin(), types.end(), [&](auto type) { return node->is(type); });
}

class Layout {
 public:
  explicit Layout(Graph& graph) : graph_(graph) {}

  void visit(Node* node) {
    if (node->removed || node->output(0) == nullptr) return;
    if (is_byte(node->output(0)->dtype)) return codes(node);
    if (!is_float(node->output(0))) return;
    if (is_fused(node, "FusedConv") || is_fused(node, "QuantizedConv")) return convolution(node);
    if (is_among(node, kBroadcasting) || node->is("Concat")) return combination(node);
    const Twin x = twin_of(node->input(0));
    if (x.edge == nullptr) return;
    if (is_among(node, kUnary) || is_fused(node, "FusedGelu") || is_fused(node, "FusedSilu") ||
        has_one_scale(node)) {
      move(node, x);
    } else if (node->is("BatchNormalization")) {
      batch_norm(node, x);
    } else if (node->is("Reshape")) {
      shuffle(node, x);
    } else if (x.rank <= 4) {
      pool(node, x);
    }
  }

 private:
  struct Twin {
    Edge* edge = nullptr;
    int rank = 0;
  };

  Twin twin_of(const Edge* edge) const {
    const auto found = twins_.find(edge);
    return found != twins_.end() ? found->second : Twin{};
  }

  void write_twin(Node* node, int rank) {
    Edge* original = node->output(0);
    Edge* twin = graph_.add_edge(original->name + "/channels_last", original->dtype);
    graph_.set_output(node, 0, twin);
    graph_.add_node("ToChannelsFirst", {twin}, {original}, make_channels_first)->name = node->name;
    twins_[original] = {twin, rank};
  }

  void move(Node* node, const Twin& x) {
    graph_.set_input(node, 0, x.edge);
    write_twin(node, x.rank);
  }

  void convolution(Node* node) {
    const Twin x = twin_of(node->input(0));
    const int rank = node->constant(1)->rank();
    fusion_of(*node).output_channels_last = true;
    fusion_of(*node).input_channels_last = x.rank == rank;
    x.rank == rank ? move(node, x) : write_twin(node, rank);
  }

  /** For a node that gives 8-bit codes. */
  void codes(Node* node) {
    if (is_fused(node, "QuantizedConv")) return convolution(node);
    if (node->is("Concat")) return combination(node);
    const Twin x = twin_of(node->input(0));
    if (x.edge == nullptr) return;
    if (has_one_scale(node) || node->is("DynamicQuantizeLinear")) {
      move(node, x);
    } else if (node->is("MaxPool") && x.rank <= 4) {
      pool(node, x);
    }
  }

  /** A constant that broadcasts against a twin as this one does against the original. */
  Edge* constant_twin(const Edge* edge, int rank) {
    if (!is_float(edge) || !edge->constant || edge->constant->rank() > rank) return nullptr;
    const Tensor& value = *edge->constant;
    Dims shape = value.shape();
    while (shape.size() < rank) shape.insert(0, 1);
    const int64_t channels = shape[1];
    if (channels != 1 && shape.product(2, rank) != 1) return nullptr;
    shape.erase(1);
    shape.push_back(channels);
    return graph_.add_constant(edge->name + "/channels_last", value.reshaped(shape));
  }

  void combination(Node* node) {
    int rank = 0;
    for (const Edge* input : node->inputs) rank = std::max(rank, twin_of(input).rank);
    if (rank == 0) return;
    const bool joins = node->is("Concat");
    const int64_t axis = joins ? node->get_int("axis") : 0;
    if (axis < -rank || axis >= rank) return;
    std::vector<Edge*> inputs;
    for (const Edge* input : node->inputs) {
      const Twin twin = twin_of(input);
      inputs.push_back(twin.rank == rank ? twin.edge
                       : joins           ? nullptr
                                         : constant_twin(input, rank));
      if (inputs.back() == nullptr) return;
    }
    for (size_t i = 0; i < inputs.size(); ++i)
      graph_.set_input(node, static_cast<int>(i), inputs[i]);
    if (joins) {
      const int from = normalize_axis(axis, rank);
      node->set_int("axis", from == 0 ? 0 : from == 1 ? rank - 1 : from - 1);
    }
    write_twin(node, rank);
  }

  void batch_norm(Node* node, const Twin& x) {
    const std::optional<ChannelMap> map = batch_norm_map(node);
    if (!map) return;
    Node* affine =
        graph_.add_node("ChannelsLastAffine",
                        {x.edge, graph_.add_constant(node->name + "/scale", Tensor::of(map->scale)),
                         graph_.add_constant(node->name + "/shift", Tensor::of(map->shift))},
                        {node->output(0)}, make_channels_last_affine);
    affine->name = node->name;
    graph_.remove(node);
    write_twin(affine, x.rank);
  }

  void pool(Node* node, const Twin& x) {
    const bool windowed = node->is("MaxPool") || node->is("AveragePool");
    if (windowed && (node->output(1) != nullptr || node->get_dims("kernel_shape").empty())) return;
    if (node->is("MaxPool") || node->is("GlobalMaxPool")) {
      move(replace_kernel(graph_, node, "ChannelsLastMaxPool", make_channels_last_max_pool), x);
    } else if (node->is("AveragePool") || node->is("GlobalAveragePool")) {
      move(replace_kernel(graph_, node, "ChannelsLastAveragePool", make_channels_last_average_pool),
           x);
    }
  }

  /** ShuffleNet's Reshape, Transpose and Reshape. */
  void shuffle(Node* split, const Twin& x) {
    Node* swap = followed_by(split, "Transpose");
    Node* join = followed_by(swap, "Reshape");
    if (join == nullptr || split->constant(1) == nullptr || join->constant(1) == nullptr ||
        split->get_bool("allowzero", false) || join->get_bool("allowzero", false)) {
      return;
    }
    const Dims first = split->constant(1)->to_dims(), second = join->constant(1)->to_dims();
    Dims perm{0, 2, 1};
    while (perm.size() < first.size()) perm.push_back(perm.size());
    if (first.size() < 3 || second.size() != x.rank || swap->get_dims("perm") != perm) return;
    Node* node = graph_.add_node("ChannelsLastShuffle", {x.edge}, {join->output(0)},
                                 make_channels_last_shuffle);
    node->name = swap->name;
    node->set_dims("split", first);
    node->set_dims("joined", second);
    for (Node* old : {join, swap, split}) graph_.remove(old);
    write_twin(node, x.rank);
  }

  Graph& graph_;
  std::map<const Edge*, Twin> twins_;
};

void channels_last(Graph& graph) {
  Layout layout(graph);
  for (Node* node : graph.nodes()) layout.visit(node);
}

}  // namespace

FERRULE_PASS(channels_last, 40, "Conv|ConvInteger|QLinearConv",
             "Keeps the channel axis last from one convolution to the next.", channels_last)

}  // namespace ferrule::onnx
