#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

constexpr bool kHasDomain[] = {CONFIG_ONNX_DOMAIN_DEFAULT != 0, CONFIG_ONNX_DOMAIN_ML != 0};

bool is_implemented(std::string_view op_type) {
  for (std::string_view words = kImplemented; !words.empty();) {
    if (next_word(words) == op_type) return true;
  }
  return false;
}

void check_opset(const Node& node, bool is_ml) {
  const int newest = is_ml ? kNewestMlOpset : kNewestOpset;
  if (node.opset > newest) {
    unsupported("opset ", node.opset, " of ", is_ml ? kMlDomain : "ai.onnx", " (the newest is ",
                newest, ")");
  }
  if (!is_ml && node.opset > CONFIG_ONNX_OPSET_MAX) {
    fail("opset ", node.opset, " is not supported by this build: raise CONFIG_ONNX_OPSET_MAX");
  }
}

}  // namespace

std::span<const Parameter> Schema::inputs() const {
  return kParameters.subspan(first_parameter, input_count);
}

std::span<const Parameter> Schema::outputs() const {
  return kParameters.subspan(first_parameter + input_count, output_count);
}

std::string_view next_word(std::string_view& words) {
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(std::min(words.size(), word.size() + 1));
  return word;
}

const Operator* find_operator(std::string_view op_type) {
  const auto found = std::partition_point(kOperators.begin(), kOperators.end(),
                                          [&](const Operator& op) { return op.name < op_type; });
  return found != kOperators.end() && found->name == op_type ? &*found : nullptr;
}

bool has_operator(std::string_view op_type) { return find_operator(op_type) != nullptr; }

void resolve(Node& node) {
  const bool is_ml = node.domain == kMlDomain;
  const bool is_standard = is_ml || node.domain.empty();
  const Operator* op = is_standard ? find_operator(node.op_type) : nullptr;
  if (op == nullptr && is_standard && is_implemented(node.op_type)) {
    const bool has_domain = kHasDomain[is_ml ? 1 : 0];
    fail("operator ", node.op_type, " is not supported by this build: enable ",
         has_domain ? "" : option_name("DOMAIN", is_ml ? "ml" : "default") + " and ",
         option_name("OP", node.op_type));
  }
  if (op == nullptr || op->is_ml != is_ml) {
    unsupported("operator ", node.domain, node.domain.empty() ? "" : "::", node.op_type);
  }
  require(node.opset > 0, "the model imports no opset for ", is_ml ? kMlDomain : "ai.onnx");
  check_opset(node, is_ml);

  node.schema = nullptr;
  for (const Schema& schema : kSchemas.subspan(op->first_schema, op->schema_count)) {
    if (schema.version <= node.opset) node.schema = &schema;
  }
  if (node.schema == nullptr) {
    const bool left_out = !is_ml && node.opset >= 7 && node.opset < CONFIG_ONNX_OPSET_MIN;
    fail("operator ", node.op_type, " is not supported at opset ", node.opset, ", but from ",
         kSchemas[op->first_schema].version, left_out ? ": lower CONFIG_ONNX_OPSET_MIN" : "");
  }
  node.factory = op->factory;
}

}  // namespace ferrule::onnx
