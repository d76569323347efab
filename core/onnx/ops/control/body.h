// What the operators that repeat a subgraph share.
#pragma once

#include "engine/compile.h"

namespace ferrule::onnx {

/** A node's inputs, without the outer values that its subgraphs read. */
inline int own_inputs(const Node& node) {
  return static_cast<int>(node.inputs.size()) - node.captures;
}

/** The frame of a body for one run of its node. It leaves the frame's lists empty again. */
class Repetition {
 public:
  Repetition(const Subprogram& body, Context& context, int carried, int gathered)
      : frame(body.frame(context)) {
    frame.carried.resize(carried);
    frame.gathered.resize(gathered);
  }
  Repetition(const Repetition&) = delete;
  Repetition& operator=(const Repetition&) = delete;
  ~Repetition() {
    frame.carried.clear();
    frame.gathered.clear();
  }

  Frame& frame;
};

/** What output `index` of a body that never ran would have been, as far as the model says. */
inline std::pair<DType, Dims> unmade_output(const Subprogram& body, int index) {
  const DType dtype = body.dtypes[index];
  return {dtype != DType::undefined ? dtype : DType::float32, body.shapes[index]};
}

}  // namespace ferrule::onnx
