// Classification losses.
#include "ops/common/convert.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

/** Turns scores into log-probabilities along the axis of `view`. */
void log_softmax(const AxisView& view, double* scores) {
  for (int64_t line = 0; line < view.outer * view.inner; ++line) {
    const int64_t start = view.line_start(line);
    const int64_t end = start + view.extent * view.inner;
    int64_t top = start;
    for (int64_t i = start; i < end; i += view.inner) top = scores[i] > scores[top] ? i : top;
    const double peak = scores[top];
    // The peak's term, 1, stays out of the sum, where it would swamp a small loss.
    double others = 0;
    for (int64_t i = start; i < end; i += view.inner)
      others += i == top ? 0 : std::exp(scores[i] - peak);
    const double shift = std::log1p(others);
    for (int64_t i = start; i < end; i += view.inner) scores[i] = scores[i] - peak - shift;
  }
}

class Loss final : public Kernel {
 public:
  explicit Loss(const Node& node)
      : softmax_(node.is("SoftmaxCrossEntropyLoss")),
        reduction_(static_cast<Reduction>(node.get_choice("reduction", {"mean", "sum", "none"}))) {
    if (node.has("ignore_index")) ignored_ = node.get_int("ignore_index");
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& targets = context.input(1);
    const Tensor* given_weights = context.optional_input(2);
    require(x.rank() >= 2, "the scores must be [N, C, ...], not ", x.shape());
    const AxisView view(x.shape(), 1);
    Dims shape = x.shape();
    shape.erase(1);
    require(targets.shape() == shape, "the targets must be ", shape, ", not ", targets.shape());
    require(given_weights == nullptr || given_weights->shape() == Dims{view.extent},
            "there must be one weight for each of ", view.extent, " classes");

    Tensor scores = context.temporary(DType::float64, x.shape());
    convert_tensor(context, x, scores);
    if (softmax_ && x.size() != 0) log_softmax(view, scores.data<double>());
    if (context.has_output(1)) context.set_output(1, converted(context, scores, x.dtype()));

    const auto* labels = elements_as<int64_t>(context, targets);
    const double* weights = given_weights ? elements_as<double>(context, *given_weights) : nullptr;
    const bool each = reduction_ == Reduction::none;
    StagedOutput y(context, 0, x.dtype(), each ? shape : Dims(), DType::float64);
    y->zero();
    auto* losses = y->data<double>();
    double total_weight = 0;
    for (int64_t i = 0; i < targets.size(); ++i) {
      const int64_t label = labels[i];
      if (label == ignored_) continue;
      if (label < 0 || label >= view.extent) {
        fail_index("the target ", label, " is not one of ", view.extent, " classes");
      }
      const double weight = weights != nullptr ? weights[label] : 1;
      losses[each ? i : 0] -=
          weight * scores.data<double>()[view.line_start(i) + label * view.inner];
      total_weight += weight;
    }
    if (reduction_ == Reduction::mean) *losses /= total_weight;
    y.commit(context);
  }

 private:
  enum class Reduction : uint8_t { mean, sum, none };

  bool softmax_;
  Reduction reduction_;
  std::optional<int64_t> ignored_;
};

}  // namespace

FERRULE_OPERATOR(NegativeLogLikelihoodLoss, "Takes the loss of log-probabilities against labels.",
                 make<Loss>)
FERRULE_OPERATOR(SoftmaxCrossEntropyLoss, "Takes the cross-entropy of scores against labels.",
                 make<Loss>)

}  // namespace ferrule::onnx
