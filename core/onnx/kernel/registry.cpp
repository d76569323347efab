#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

struct DomainInfo {
  std::string_view name;
  const char* word;
  bool is_selected;
};

constexpr DomainInfo kDomains[] = {
    {"ai.onnx", "default", CONFIG_ONNX_DOMAIN_DEFAULT != 0},
    {kMlDomain, "ml", CONFIG_ONNX_DOMAIN_ML != 0},
    {kMicrosoftDomain, "microsoft", CONFIG_ONNX_DOMAIN_MICROSOFT != 0},
};

const DomainInfo& info_of(Domain domain) { return kDomains[static_cast<int>(domain)]; }

// ONNX Runtime's tools put two operators of their own in the default domain.
bool is_misfiled(const Node& node) {
  return node.domain.empty() && (node.op_type == "SimplifiedLayerNormalization" ||
                                 (node.op_type == "LayerNormalization" && node.opset < 17));
}

std::optional<Domain> domain_of(const Node& node) {
  if (node.domain == kMicrosoftDomain || is_misfiled(node)) return Domain::microsoft;
  if (node.domain == kMlDomain) return Domain::ml;
  return node.domain.empty() ? std::optional(Domain::standard) : std::nullopt;
}

std::string listed_name(const Node& node) {
  return domain_of(node) == Domain::microsoft ? text(kMicrosoftDomain, "::", node.op_type)
                                              : node.op_type;
}

[[noreturn]] void refuse(const Node& node, const Operator* namesake) {
  if (namesake == nullptr && is_implemented(node)) {
    const Domain domain = *domain_of(node);
    fail("operator ", listed_name(node), " is not supported by this build: enable ",
         info_of(domain).is_selected ? "" : option_of(domain) + " and ",
         option_of(listed_name(node)));
  }
  raise(
      "runtime",
      {"operator ", node.domain, node.domain.empty() ? "" : "::", node.op_type, " is not supported",
       node.domain.starts_with(kMicrosoftDomain)
           ? ": it is ONNX Runtime's own, so use the plain export that this model was made from"
           : ""});
}

void check_opset(const Node& node, Domain domain) {
  const std::string_view name = info_of(domain).name;
  const int newest = kNewestOpsets[static_cast<int>(domain)];
  require(node.opset > 0, "the model imports no opset for ", name);
  if (node.opset > newest) {
    unsupported("opset ", node.opset, " of ", name, " (the newest is ", newest, ")");
  }
  if (domain == Domain::standard && node.opset > CONFIG_ONNX_OPSET_MAX) {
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

std::string option_of(Domain domain) { return option_name("DOMAIN", info_of(domain).word); }

std::string option_of(std::string_view op_type) {
  if (!op_type.starts_with(kMicrosoftDomain)) return option_name("OP", op_type);
  return option_name("OP_MICROSOFT", op_type.substr(op_type.rfind(':') + 1));
}

bool is_implemented(const Node& node) {
  const std::string name = listed_name(node);
  for (std::string_view words = kImplemented; domain_of(node) && !words.empty();) {
    if (next_word(words) == name) return true;
  }
  return false;
}

const Operator& resolve(Node& node) {
  const Operator* op = find_operator(listed_name(node));
  if (op == nullptr || op->domain != domain_of(node)) refuse(node, op);
  if (is_misfiled(node)) node.opset = 1;
  check_opset(node, op->domain);

  node.schema = nullptr;
  for (const Schema& schema : kSchemas.subspan(op->first_schema, op->schema_count)) {
    if (schema.version <= node.opset) node.schema = &schema;
  }
  if (node.schema == nullptr) {
    const bool left_out =
        op->domain == Domain::standard && node.opset >= 7 && node.opset < CONFIG_ONNX_OPSET_MIN;
    fail("operator ", node.op_type, " is not supported at opset ", node.opset, ", but from ",
         kSchemas[op->first_schema].version, left_out ? ": lower CONFIG_ONNX_OPSET_MIN" : "");
  }
  node.op_type = op->name;
  node.factory = op->factory;
  return *op;
}

}  // namespace ferrule::onnx
