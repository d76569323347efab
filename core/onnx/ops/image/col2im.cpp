// Folding columns of patches back into an image.
#include "kernel/lacking.h"
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

class Col2Im final : public Kernel {
 public:
  explicit Col2Im(const Node& node)
      : strides_(node.get_dims("strides")),
        dilations_(node.get_dims("dilations")),
        pads_(node.get_dims("pads")) {}

  void run(Context& context) const override {
    const Tensor x = widened(context, context.input(0));
    const Patches patches = measure(context.input(1).to_dims(), context.input(2).to_dims());
    const int64_t taps = patches.block.product();
    require(x.rank() == 3 && x.dim(1) % taps == 0 && x.dim(2) == patches.counts.product(),
            "the shape ", x.shape(), " does not hold ", patches.counts, " blocks of ",
            patches.block);
    Dims shape{x.dim(0), x.dim(1) / taps};
    shape.append(patches.image);
    StagedOutput y(context, 0, context.input(0).dtype(), shape, x.dtype());
    if (y->size() == 0) return;
    y->zero();

    const int64_t count = taps * x.dim(2);
    auto* pixels = context.scratch<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) pixels[i] = patches.pixel(i / x.dim(2), i % x.dim(2));
    const int64_t area = patches.image.product();
    dispatch<Wide>(x.dtype(), [&]<class T>() {
      for (int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
        const T* columns = x.data<T>() + plane * count;
        T* image = y->data<T>() + plane * area;
        for (int64_t i = 0; i < count; ++i) {
          if (pixels[i] >= 0) image[pixels[i]] = kAdd(image[pixels[i]], columns[i]);
        }
      }
    });
    y.commit(context);
  }

 private:
  struct Patches {
    Dims image;
    Dims block;
    Dims strides;
    Dims dilations;
    Dims pads;
    Dims counts;

    /** Where a tap of a patch lands, or -1 in the padding. */
    int64_t pixel(int64_t tap, int64_t patch) const {
      int64_t position = 0;
      int64_t stride = 1;
      for (int axis = image.size() - 1; axis >= 0; --axis) {
        const int64_t at =
            patch % counts[axis] * strides[axis] + tap % block[axis] * dilations[axis] - pads[axis];
        if (at < 0 || at >= image[axis]) return -1;
        position += at * stride;
        stride *= image[axis];
        patch /= counts[axis];
        tap /= block[axis];
      }
      return position;
    }
  };

  Patches measure(const Dims& image, const Dims& block) const {
    const int axes = image.size();
    const auto listed = [](const Dims& given, int count, int64_t least) {
      const Dims list = given.empty() ? Dims(count, least) : given;
      require(list.size() == count && *std::min_element(list.begin(), list.end()) >= least,
              "expected ", count, " numbers of at least ", least, ", not ", list);
      return list;
    };
    require(axes > 0 && !block.empty(), "the image and the block must have axes");
    Patches patches{listed(image, axes, 1),     listed(block, axes, 1),
                    listed(strides_, axes, 1),  listed(dilations_, axes, 1),
                    listed(pads_, 2 * axes, 0), {}};
    for (int axis = 0; axis < axes; ++axis) {
      const int64_t padded =
          checked_add(image[axis], checked_add(patches.pads[axis], patches.pads[axes + axis]));
      const int64_t room = padded - 1 - checked_multiply(patches.dilations[axis], block[axis] - 1);
      require(room >= 0, "a block of ", block, " does not fit an image of ", image);
      patches.counts.push_back(room / patches.strides[axis] + 1);
    }
    return patches;
  }

  Dims strides_;
  Dims dilations_;
  Dims pads_;
};

}  // namespace

FERRULE_OPERATOR(Col2Im, "Adds columns of patches back into an image.",
                 lacking<Unreal, make<Col2Im>>)

}  // namespace ferrule::onnx
