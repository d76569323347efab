// Reads a ModelProto as a graph, with model-local functions inlined and subgraphs closed.
#pragma once

#include <functional>

#include "engine/problems.h"
#include "kernel/graph.h"
#include "loader/metadata.h"
#include "loader/source.h"
#include "loader/types.h"

namespace ferrule::onnx {

/** What a model's file says. */
struct ModelFile {
  Graph graph;
  /** In the order of the graph's inputs and outputs. */
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /** The constants that the graph also lists as inputs, with the types that it gives them there. */
  std::vector<std::pair<Edge*, Type>> listed_initializers;
  Metadata metadata;

  /** What it uses: standard operators, the range of default opsets, and a bit for each dtype. */
  std::set<std::string> operators;
  int oldest_opset = 0;
  int newest_opset = 0;
  uint32_t dtypes = 0;
};

/** May give a node a factory and a payload of its own, and says whether it did. */
using CustomResolver = std::function<bool(Node&)>;

/**
 * Reads a model. What is unsupported or wrong goes to `problems`, as far as reading can go on; it
 * throws Damaged where it cannot.
 */
ModelFile read_model(Source& source, const CustomResolver& custom, Problems& problems);

}  // namespace ferrule::onnx
