// Operators that permute or repeat axes.
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

class Transpose final : public Kernel {
 public:
  explicit Transpose(const Node& node) : permutation_(node.get_dims("perm")) {
    normalize_axes(permutation_, permutation_.size());
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Dims order = permutation_;
    if (order.empty()) {
      order = all_axes(x.rank());
      std::reverse(order.begin(), order.end());
    }
    require(order.size() == x.rank(), "perm ", order, " does not fit the shape ", x.shape());
    Dims shape;
    bool moves = false;
    int64_t previous = -1;
    for (int64_t& axis : order) {
      if (axis < 0) axis += x.rank();
      shape.push_back(x.shape()[axis]);
      if (shape.back() == 1) continue;
      moves = moves || axis < previous;
      previous = axis;
    }
    if (!moves) return context.set_output(0, x.reshaped(shape));
    copy_permuted(context, x, x.shape(), order, context.output(0, x.dtype(), shape));
  }

 private:
  Dims permutation_;
};

template <bool kToSpace>
class MoveBlocks final : public Kernel {
 public:
  explicit MoveBlocks(const Node& node)
      : side_(node.get_int("blocksize")),
        depth_first_(node.get_choice("mode", {"DCR", "CRD"}) == 0) {
    require(side_ > 0, "blocksize must be positive, not ", side_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 4, "the input must be [N, C, H, W], not ", x.shape());
    const int64_t n = x.dim(0);
    const int64_t c = x.dim(1);
    const int64_t h = x.dim(2);
    const int64_t w = x.dim(3);
    const int64_t area = checked_multiply(side_, side_);
    require(kToSpace ? c % area == 0 : h % side_ == 0 && w % side_ == 0, "the shape ", x.shape(),
            " does not divide into blocks of side ", side_);
    if constexpr (kToSpace) {
      Tensor& y = context.output(
          0, x.dtype(), {n, c / area, checked_multiply(h, side_), checked_multiply(w, side_)});
      if (depth_first_) {
        copy_permuted(context, x, {n, side_, side_, c / area, h, w}, {0, 3, 4, 1, 5, 2}, y);
      } else {
        copy_permuted(context, x, {n, c / area, side_, side_, h, w}, {0, 1, 4, 2, 5, 3}, y);
      }
    } else {
      Tensor& y =
          context.output(0, x.dtype(), {n, checked_multiply(c, area), h / side_, w / side_});
      copy_permuted(context, x, {n, c, h / side_, side_, w / side_, side_},
                    depth_first_ ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4}, y);
    }
  }

 private:
  int64_t side_;
  bool depth_first_;
};

void expand(Context& context) {
  const Tensor& x = context.input(0);
  const Dims given = context.input(1).to_dims();
  for (const int64_t extent : given) require(extent >= 0, "cannot expand to ", given);
  const Dims shape = broadcast_shapes(x.shape(), given);
  if (shape.product() == x.size()) return context.set_output(0, x.reshaped(shape));
  Tensor& y = context.output(0, x.dtype(), shape);
  copy_strided(context, shape, x, {broadcast_strides(x.shape(), shape)}, y, {shape.strides()});
}

void tile(Context& context) {
  const Tensor& x = context.input(0);
  const Dims repeats = context.input(1).to_dims();
  require(repeats.size() == x.rank(), "the repeats ", repeats, " do not fit the shape ", x.shape());
  // Each axis becomes two, of which the outer one is broadcast.
  Dims shape;
  Dims from;
  Dims to;
  for (int axis = 0; axis < x.rank(); ++axis) {
    require(repeats[axis] >= 0, "the repeats ", repeats, " must not be negative");
    shape.push_back(checked_multiply(repeats[axis], x.dim(axis)));
    from.append({1, x.dim(axis)});
    to.append({repeats[axis], x.dim(axis)});
  }
  Tensor& y = context.output(0, x.dtype(), shape);
  if (y.size() != 0) copy_strided(context, to, x, {broadcast_strides(from, to)}, y, {to.strides()});
}

}  // namespace

FERRULE_OPERATOR(Transpose, "Permutes the axes.", make<Transpose>)
FERRULE_OPERATOR(DepthToSpace, "Moves channels into blocks of pixels.", make<MoveBlocks<true>>)
FERRULE_OPERATOR(SpaceToDepth, "Moves blocks of pixels into channels.", make<MoveBlocks<false>>)
FERRULE_OPERATOR(Expand, "Broadcasts to a shape.", make<expand>)
FERRULE_OPERATOR(Tile, "Repeats a tensor along each axis.", make<tile>)

}  // namespace ferrule::onnx
