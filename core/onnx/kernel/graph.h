// The graph that passes rewrite and from which kernels are made. It is freed after loading.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/tensor.h"

namespace ferrule::onnx {

class Graph;
class Kernel;
struct Node;
struct Schema;

/** Makes a node's kernel, or throws if the node is invalid or unsupported. */
using Factory = std::unique_ptr<Kernel> (*)(Node& node);

/** A named value, with one definition and any number of readers. */
struct Edge {
  std::string name;
  /** Null for a constant, and for an input of the graph. */
  Node* producer = nullptr;
  /** A node appears once for each of its inputs that is this edge. */
  std::vector<Node*> consumers;
  /** Whether the graph returns it. */
  bool is_output = false;
  /** The dtype of the tensor, or of a sequence's tensors; `undefined` if it cannot be inferred. */
  DType dtype = DType::undefined;
  /** Its value, if that is known at load. */
  std::optional<Tensor> constant;
  /** For an input of the model, its checked extents: -1 where any is allowed. */
  std::optional<Dims> shape;

  /** The one node that reads this edge, or null if there are more or the graph returns it. */
  Node* sole_consumer() const;
};

/** A node's attribute. Numbers and strings are tensors of int64, float32 or string. */
struct Attribute {
  std::string name;
  Tensor tensor;
  std::shared_ptr<Graph> graph;
  /** Whether the model wrote it as a tensor, and not as a number, string or list. */
  bool is_tensor = false;
};

/** One use of an operator. Its counts of inputs and outputs have been checked by its schema. */
struct Node {
  std::string name;
  std::string op_type;
  /** "" for the default domain, and "ferrule" for a node that a pass gave its own factory. */
  std::string domain;
  /** The model's opset for that domain. */
  int opset = 0;
  /** Null where an optional one is omitted. Change them through the Graph. */
  std::vector<Edge*> inputs;
  std::vector<Edge*> outputs;
  std::vector<Attribute> attributes;
  Factory factory = nullptr;
  /** Null unless it is a standard operator. */
  const Schema* schema = nullptr;
  /** What a pass hands to the factory that it sets. */
  std::shared_ptr<void> payload;
  bool removed = false;
  /** Its place in the graph, for sorting. */
  size_t position = 0;
  /** How many of the last inputs are outer values that the node's subgraphs read. */
  int captures = 0;
  /** Bit i is set by release_input(i). */
  uint64_t released = 0;

  /** Whether this is the standard operator `type`, and has not been removed. */
  bool is(std::string_view type) const;
  /** For the default domain: whether the opset is at least `version`. Folds with the build's. */
  bool since(int version) const {
    return version <= CONFIG_ONNX_OPSET_MIN ||
           (version <= CONFIG_ONNX_OPSET_MAX && version <= opset);
  }

  /** Null if it is omitted or past the end. */
  Edge* input(int index) const;
  Edge* output(int index) const;
  /** An input's value if it is known at load, else null. Copy the Tensor to keep it. */
  const Tensor* constant(int index) const;
  /** Says that the kernel has packed a constant and will not read it, so that it can be freed. */
  void release_input(int index) { released |= uint64_t{1} << index; }

  /** Attributes. A wrong type is an error, as is a missing one without a fallback. */
  bool has(std::string_view key) const;
  int64_t get_int(std::string_view key) const;
  int64_t get_int(std::string_view key, int64_t fallback) const;
  bool get_bool(std::string_view key, bool fallback) const { return get_int(key, fallback) != 0; }
  float get_float(std::string_view key) const;
  float get_float(std::string_view key, float fallback) const;
  std::string get_string(std::string_view key) const;
  std::string get_string(std::string_view key, std::string_view fallback) const;
  /** The position of a string attribute among `choices`, of which the first is the default. */
  int get_choice(std::string_view key, std::initializer_list<const char*> choices) const;
  /** Any attribute but a graph, as a tensor. */
  const Tensor& get_tensor(std::string_view key) const;
  /** Lists, which are empty if missing. The spans are borrowed from the node. */
  Dims get_dims(std::string_view key) const;
  std::span<const int64_t> get_ints(std::string_view key) const;
  std::span<const float> get_floats(std::string_view key) const;
  std::span<const std::string> get_strings(std::string_view key) const;

  /** Adds or replaces an attribute. */
  void set(std::string_view key, Tensor value);
  void set_int(std::string_view key, int64_t value);
  void set_float(std::string_view key, float value);
  void set_string(std::string_view key, std::string_view value);
  void set_dims(std::string_view key, const Dims& value);
};

/**
 * Nodes and the edges between them. A subgraph is closed: outer values are its last inputs. Nodes
 * and edges keep their addresses while a pass runs. After each pass the nodes are sorted and the
 * unread ones removed, so a pass may add them in any order and leave the old ones behind.
 */
class Graph {
 public:
  std::vector<Edge*> inputs;
  std::vector<Edge*> outputs;
  /** A subgraph's last `captures` inputs are its node's inputs from `first_capture` on. */
  int captures = 0;
  int first_capture = 0;
  /** A subgraph's outputs as declared, with 0 for an unknown extent: for loops that never run. */
  std::vector<Dims> output_shapes;

  /** A snapshot, with producers before consumers when a pass starts. */
  std::vector<Node*> nodes() const;

  Edge* add_edge(std::string name, DType dtype = DType::undefined);
  Edge* add_constant(std::string name, Tensor value);
  /**
   * Adds a node, which takes `outputs` over from their producers. With a `factory` it is in the
   * domain "ferrule". Without, it is a standard operator of the newest opset that the build has.
   */
  Node* add_node(std::string op_type, std::vector<Edge*> inputs, std::vector<Edge*> outputs,
                 Factory factory = nullptr);
  /** Sets an input, or omits it with null. The list grows as needed. */
  void set_input(Node* node, int index, Edge* edge);
  /** Makes `node` the producer of `edge`. */
  void set_output(Node* node, int index, Edge* edge);
  /** Makes everything that reads `from`, the graph's outputs too, read `to`. */
  void replace_uses(Edge* from, Edge* to);
  /** Disconnects a node now. A constant that it was the last to read is freed by tidy(). */
  void remove(Node* node);
  /** Removes what no output needs and sorts the nodes. A cycle is an error. */
  void tidy();

 private:
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<std::unique_ptr<Edge>> edges_;
};

/** Whether the build has an operator of the default or the ML domain. */
bool has_operator(std::string_view op_type);

}  // namespace ferrule::onnx
