// From a graph to a program: check, simplify, optimise, then make kernels and plan the slots.
#pragma once

#include "engine/problems.h"
#include "engine/program.h"

namespace ferrule::onnx {

/** Checks a standard node's counts, attributes and dtypes by its schema. */
void check_node(const Node& node);

/** Sets the dtypes of a node's outputs, where its inputs, attributes and subgraphs decide them. */
void infer_dtypes(Node& node);

/** Sets the dtypes that a subgraph's inputs take from its node. */
void infer_subgraph_inputs(const Node& node, Graph& subgraph);

/** Surrounds a node with conversions, so that its kernel sees no 16-bit floats. */
void widen(Graph& graph, Node& node);

/** Removes the nodes that would compute a constant which an earlier node computes. */
void merge_constants(Graph& graph);

/** Whether a node's outputs depend on its inputs and attributes alone. */
bool is_pure(const Node& node);

/** The kernel of a node that passes its input on. Such nodes are removed at load. */
std::unique_ptr<Kernel> make_forward(Node& node);

class Compiler {
 public:
  /** `fold_budget` is the most bytes that computing constants may allocate, in all. */
  Compiler(Problems& problems, bool optimize, size_t fold_budget)
      : problems_(problems), optimize_(optimize), fold_budget_(fold_budget) {}

  /** Checks and optimises a graph and its subgraphs. A node that fails loses its factory. */
  void prepare(Graph& graph);
  /** Uses up a prepared graph. The program must not run if there are problems. */
  Program compile(Graph& graph);
  /** About how many bytes its programs keep that are not tensors: steps, trees and vocabularies. */
  size_t table_bytes() const { return table_bytes_; }

 private:
  void check(Graph& graph);
  void check(Graph& graph, Node& node);
  void optimize(Graph& graph);
  void fold(Graph& graph, Node& node);
  std::unique_ptr<Kernel> make_kernel(Node& node);

  Problems& problems_;
  bool optimize_;
  size_t fold_budget_;
  size_t table_bytes_ = 0;
};

/** The steps that some of a program's outputs need. It borrows the constants of `whole`. */
Program select_outputs(const Program& whole, std::span<const int> outputs);

/** A compiled subgraph, for the kernel of its node. */
struct Subprogram {
  /** The one under that attribute. */
  static std::shared_ptr<const Subprogram> of(const Node& node, std::string_view attribute);

  /** The inputs that are not captures. */
  int input_count() const { return program.input_count - captures; }
  int output_count() const { return static_cast<int>(program.outputs.size()); }
  /** The frame to run it in. */
  Frame& frame(Context& context) const { return context.frame().child(program); }
  /** Sets the captures and runs. The caller sets the other inputs, and clears the frame. */
  void run(Context& context, Frame& frame) const;

  Program program;
  int captures = 0;
  int first_capture = 0;
  /** Each output's dtype and shape, as far as they are known at load. */
  std::vector<DType> dtypes;
  std::vector<Dims> shapes;
};

}  // namespace ferrule::onnx
