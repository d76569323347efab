// Operators of com.microsoft. Most have no kernel: the reader puts standard nodes in their place,
// which are then checked, folded and fused like any others.
#pragma once

#include <functional>

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** Adds the nodes that do one node's work. Its counts and attributes' names have been checked. */
class Rewrite {
 public:
  /** The opset whose meaning the new nodes have. */
  static constexpr int kOpset = 23;

  /** A node that has been added. It converts to its first output. */
  class Added {
   public:
    explicit Added(Node& node) : node_(node) {}
    operator Edge*() const { return node_.output(0); }
    Edge* operator[](int index) const { return node_.output(index); }
    Node* operator->() const { return &node_; }

   private:
    Node& node_;
  };

  /** `resolve` is given each standard node that is added. */
  Rewrite(Graph& graph, Node& node, std::function<void(Node&)> resolve);

  const Node& node() const { return node_; }
  /** Null if it is omitted. */
  Edge* input(int index) const { return node_.input(index); }
  bool has_output(int index) const { return node_.output(index) != nullptr; }

  /** Adds a standard node, which takes the attributes of the old one that `kept` names. */
  Added add(const char* op_type, const std::vector<Edge*>& inputs, std::string_view kept = "",
            int outputs = 1, int opset = kOpset);
  /** Adds a node with a kernel of its own, and one output. */
  Added add(const char* name, const std::vector<Edge*>& inputs, Factory factory, DType dtype);

  Edge* integer(int64_t value);
  Edge* integers(const Dims& values);
  /** A scalar with the dtype of `like`. */
  Edge* number(float value, Edge* like);
  /** x + addend, or x if the addend is null. */
  Edge* plus(Edge* x, Edge* addend);
  /** x * factor, or x if the factor is 1. */
  Edge* times(Edge* x, float factor);
  /** The Einsum of one operand, which moves axes whatever its rank. */
  Edge* rearrange(Edge* x, const char* equation);

  /** Makes `value` an output of the old node, unless that is omitted. */
  void set_output(int index, Edge* value);
  /** Removes the old node. An output that has not been set is refused. */
  void finish();

 private:
  Node& add_node(const char* op_type, const std::vector<Edge*>& inputs, int outputs);

  Graph& graph_;
  Node& node_;
  std::function<void(Node&)> resolve_;
};

}  // namespace ferrule::onnx

// These are read by the build as those of kernel/kernel.h are. schemas_microsoft.txt has the
// schemas.

/** As FERRULE_MATH_OPERATOR, for an operator of com.microsoft. */
#define FERRULE_MICROSOFT_OPERATOR(name, doc, ...) \
  FERRULE_OPERATOR(microsoft_##name, doc, __VA_ARGS__)

/** Registers a `void(Rewrite&)` for an operator of com.microsoft. */
#define FERRULE_MICROSOFT_REWRITE(name, doc, ...) \
  void rewrite_microsoft_##name(Rewrite& rewrite) { (__VA_ARGS__)(rewrite); }
