// A language model often looks its tokens up in the matrix that scores the next one, transposed.
// The look-up then reads the product's packed copy, and the table itself is freed.
#include <set>

#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** Whether a product's weights have the rows of `table` as their columns. Exporters may copy them.
 */
bool has_columns(const Node* product, const Tensor& table) {
  const Tensor& weights = *product->constant(1);
  if (product->get_bool("transB", false)) {
    return weights.shape() == table.shape() &&
           (weights.raw() == table.raw() ||
            std::memcmp(weights.raw(), table.raw(), table.byte_count()) == 0);
  }
  const int64_t rows = table.dim(0), width = table.dim(1);
  if (weights.shape() != Dims{width, rows}) return false;
  constexpr int64_t kBand = 64;
  Tensor band(DType::float32, {std::min(kBand, rows), width});
  for (int64_t row = 0; row < rows; row += kBand) {
    const int64_t count = std::min(kBand, rows - row);
    simd::gemm().transpose(weights.data<float>() + row, rows, band.data<float>(), width, width,
                           count);
    if (std::memcmp(band.raw(), table.data<float>() + row * width, count * width * sizeof(float)) !=
        0) {
      return false;
    }
  }
  return true;
}

bool looks_up(const Node* node, const Edge* table) {
  return node->is("Gather") && node->input(0) == table && node->output(0) != nullptr &&
         node->get_int("axis", 0) == 0;
}

void tie_embeddings(Graph& graph) {
  std::vector<const Node*> products;
  std::set<const Edge*> seen;
  for (const Node* node : graph.nodes()) {
    if (is_fused(node, "FusedMatMul")) products.push_back(node);
  }
  for (const Node* node : graph.nodes()) {
    const Edge* table = node->input(0);
    if (!looks_up(node, table) || !is_float(table) || !table->constant ||
        table->constant->rank() != 2 || !seen.insert(table).second) {
      continue;
    }
    const auto product = std::find_if(products.begin(), products.end(), [&](const Node* each) {
      return has_columns(each, *table->constant);
    });
    if (product == products.end()) continue;
    for (Node* reader : std::vector(table->consumers)) {
      if (!looks_up(reader, table)) continue;
      Node* tied = graph.add_node("TiedEmbedding", {reader->input(1), (*product)->input(1)},
                                  {reader->output(0)}, make_tied_embedding);
      tied->name = reader->name;
      tied->set_int("transB", (*product)->get_int("transB", 0));
      graph.remove(reader);
    }
  }
}

}  // namespace

FERRULE_PASS(tie_embeddings, 35, "Gather MatMul|Gemm",
             "Looks embeddings up in the packed weights of a product that has the same values.",
             tie_embeddings)

}  // namespace ferrule::onnx
