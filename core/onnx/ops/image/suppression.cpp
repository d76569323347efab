// Non-maximum suppression of detected boxes.
#include "kernel/kernel.h"

namespace ferrule::onnx {
namespace {

struct Box {
  float low[2];
  float high[2];

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  /** Whether the intersection over the union exceeds `limit`. */
  bool overlaps(const Box& other, float limit) const {
    float shared = 1;
    for (int k = 0; k < 2; ++k) {
      const float side = std::min(high[k], other.high[k]) - std::max(low[k], other.low[k]);
      if (side <= 0) return false;
      shared *= side;
    }
    return shared / (area() + other.area() - shared) > limit;
  }
};

class NonMaxSuppression final : public Kernel {
 public:
  explicit NonMaxSuppression(const Node& node)
      : centred_(node.get_bool("center_point_box", false)) {}

  void run(Context& context) const override {
    const Tensor& boxes = context.input(0);
    const Tensor& scores = context.input(1);
    require(scores.rank() == 3 && boxes.shape() == Dims{scores.dim(0), scores.dim(2), 4},
            "boxes of shape ", boxes.shape(), " do not fit scores of shape ", scores.shape());
    const auto given = [&](int index) {
      return context.has_input(index) && context.input(index).size() != 0;
    };
    const int64_t classes = scores.dim(1);
    const int64_t count = scores.size() == 0 ? 0 : scores.dim(2);
    const int64_t most = std::clamp<int64_t>(given(2) ? context.input(2).to_int() : 0, 0, count);
    const auto limit = static_cast<float>(given(3) ? context.input(3).to_double() : 0);
    const double least = given(4) ? context.input(4).to_double() : NAN;
    require(limit >= 0 && limit <= 1, "iou_threshold must be from 0 to 1, not ", limit);

    const int64_t lists = most == 0 ? 0 : scores.dim(0) * classes;
    auto* candidates = context.scratch<Candidate>(count);
    auto* kept = context.scratch<Box>(most);
    auto* const triples = context.scratch<int64_t>(3 * lists * most);
    int64_t* next = triples;
    for (int64_t list = 0; list < lists; ++list) {
      const float* score = scores.data<float>() + list * count;
      Candidate* end = candidates;
      for (int64_t i = 0; i < count; ++i) {
        if (!std::isnan(score[i]) && !(score[i] <= least)) *end++ = {score[i], -i};
      }
      std::make_heap(candidates, end);
      for (int64_t found = 0; found < most && end != candidates;) {
        std::pop_heap(candidates, end--);
        const int64_t index = -end->second;
        const Box box = read(boxes.data<float>() + (list / classes * count + index) * 4);
        if (std::any_of(kept, kept + found,
                        [&](const Box& better) { return box.overlaps(better, limit); })) {
          continue;
        }
        kept[found++] = box;
        for (const int64_t item : {list / classes, list % classes, index}) *next++ = item;
      }
    }
    std::copy(triples, next,
              context.output(0, DType::int64, {(next - triples) / 3, 3}).data<int64_t>());
  }

 private:
  /** A score and the negated index, so that the earlier of two equal boxes wins. */
  using Candidate = std::pair<float, int64_t>;

  Box read(const float* given) const {
    Box box{};
    for (int k = 0; k < 2; ++k) {
      box.low[k] = centred_ ? given[k] - given[k + 2] / 2 : std::min(given[k], given[k + 2]);
      box.high[k] = centred_ ? given[k] + given[k + 2] / 2 : std::max(given[k], given[k + 2]);
    }
    return box;
  }

  bool centred_;
};

}  // namespace

FERRULE_OPERATOR(NonMaxSuppression, "Selects the best boxes that do not overlap too much.",
                 make<NonMaxSuppression>)

}  // namespace ferrule::onnx
