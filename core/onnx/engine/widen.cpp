// Runs kernels that know only float32 on 16-bit floats.
#include "engine/compile.h"

namespace ferrule::onnx {
namespace {

using Halves = Types<Float16, BFloat16>;

bool is_half(const Edge* edge) {
  return edge != nullptr && (edge->dtype == DType::float16 || edge->dtype == DType::bfloat16);
}

void to_single(Context& context) {
  const Tensor& x = context.input(0);
  float* y = context.output(0, DType::float32, x.shape()).data<float>();
  dispatch<Halves>(x.dtype(), [&]<class T>() {
    std::transform(x.data<T>(), x.data<T>() + x.size(), y, [](T item) { return to_float(item); });
  });
}

template <class T, T (*kRound)(float)>
void to_half(Context& context) {
  const Tensor& x = context.input(0);
  // An attribute may have told the kernel to make this dtype itself.
  if (x.dtype() == dtype_of<T>) return context.set_output(0, x);
  T* y = context.output(0, dtype_of<T>, x.shape()).template data<T>();
  std::transform(x.data<float>(), x.data<float>() + x.size(), y, kRound);
}

}  // namespace

void widen(Graph& graph, Node& node) {
  if (!enabled(DType::float16) && !enabled(DType::bfloat16)) return;
  if (std::none_of(node.inputs.begin(), node.inputs.end(), is_half)) return;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    Edge* narrow = node.inputs[i];
    if (!is_half(narrow)) continue;
    Edge* wide = graph.add_edge(narrow->name, DType::float32);
    graph.add_node("ToFloat32", {narrow}, {wide}, make<to_single>);
    graph.set_input(&node, i, wide);
  }
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    Edge* narrow = node.outputs[i];
    if (!is_half(narrow)) continue;
    Edge* wide = graph.add_edge(narrow->name, DType::float32);
    graph.set_output(&node, i, wide);
    if (narrow->dtype == DType::float16) {
      graph.add_node("ToFloat16", {wide}, {narrow}, make<to_half<Float16, to_float16>>);
    } else {
      graph.add_node("ToBFloat16", {wide}, {narrow}, make<to_half<BFloat16, to_bfloat16>>);
    }
  }
}

}  // namespace ferrule::onnx
