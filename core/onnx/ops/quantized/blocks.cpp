// A float32 product with weights of a few bits, which have a scale for each block of their depth.
// They stay that small: each thread expands one panel at a time, for the float32 product.
#include <bit>

#include "kernel/packing.h"
#include "loader/rewrite.h"
#include "ops/nn/broadcast.h"
#include "simd/gemm.h"
#include "simd/quantized.h"

namespace ferrule::onnx {
namespace {

class MatMulNBits final : public Kernel {
 public:
  explicit MatMulNBits(Node& node)
      : depth_(node.get_int("K")),
        columns_(node.get_int("N")),
        bits_(node.get_int("bits", 4)),
        block_(node.get_int("block_size")),
        panel_columns_(int64_t{simd::gemm().lanes} * simd::gemm().vectors) {
    if (bits_ != 2 && bits_ != 4 && bits_ != 8) unsupported("a code of ", bits_, " bits");
    if (node.input(kGroups) != nullptr) unsupported("g_idx");
    if (node.get_bool("weight_prepacked", false)) unsupported("weight_prepacked");
    require(depth_ > 0 && columns_ > 0, "K and N must be positive");
    require(block_ >= 16 && std::has_single_bit(static_cast<uint64_t>(block_)),
            "block_size must be a power of two from 16, not ", block_);
    blocks_ = (depth_ - 1) / block_ + 1;
    words_ = block_ / (32 / bits_);
    const Tensor *codes = node.constant(kCodes), *scales = node.constant(kScales);
    const Tensor* zeros = node.constant(kZeros);
    if (codes == nullptr || scales == nullptr ||
        (node.input(kZeros) != nullptr) != (zeros != nullptr)) {
      return;
    }
    const int64_t size = checked_size(*codes, *scales, zeros);
    const std::string form = text("blocks", Dims{depth_, columns_, bits_, block_},
                                  bytes_of(*scales), zeros != nullptr ? bytes_of(*zeros) : "");
    packed_ = packed_once(*codes, form, [&] {
      Tensor packed(DType::float32, {size});
      pack(*codes, *scales, zeros, packed.data<float>());
      return packed;
    });
    for (const int input : {kCodes, kScales, kZeros}) node.release_input(input);
  }

  void run(Context& context) const override {
    const Tensor& a = context.input(0);
    require(a.rank() > 0 && a.shape().back() == depth_, "A has shape ", a.shape(), ", but K is ",
            depth_);
    const float* packed = packed_.size() > 0 ? packed_.data<float>() : pack(context);
    const float* bias = optional_values<float>(context, kBias, columns_, "the bias");
    Dims shape = a.shape();
    shape.back() = columns_;
    Tensor& y = context.output(0, DType::float32, shape);
    if (y.size() == 0) return;
    const int64_t rows = a.size() / depth_, room = blocks_ * block_ * panel_columns_;
    float* memory = context.scratch<float>(room * context.threads());
    const double cost = static_cast<double>(room) * static_cast<double>(rows + 4) / 48;
    const int64_t panels = (columns_ - 1) / panel_columns_ + 1;
    context.parallel_for(panels, cost, [&](int64_t first, int64_t last, int thread) {
      float* panel = memory + thread * room;
      for (int64_t column = first * panel_columns_; column < last * panel_columns_;
           column += panel_columns_) {
        const int64_t used = std::min(panel_columns_, columns_ - column);
        simd::unpack()(packed + column * column_size(), blocks_, words_, static_cast<int>(bits_),
                       packed_size(1, used), panel);
        multiply({.a = {a.data<float>(), rows, depth_},
                  .b = {panel, depth_, used},
                  .c = y.data<float>() + column,
                  .c_stride = columns_,
                  .bias = bias != nullptr ? bias + column : nullptr},
                 1);
      }
    });
  }

 private:
  enum Input { kCodes = 1, kScales, kZeros, kGroups, kBias };

  /** The packed words of one column. */
  int64_t column_size() const { return blocks_ * (2 + words_); }
  /** The bytes of one column's zero points, if they are codes. */
  int64_t zero_bytes() const { return (blocks_ * bits_ + 7) / 8; }

  /** Checks the operands, and gives the words that they take once packed. */
  int64_t checked_size(const Tensor& codes, const Tensor& scales, const Tensor* zeros) const {
    const auto require_size = [](const Tensor& x, int64_t size, const char* name) {
      require(x.size() == size, name, " has shape ", x.shape(), ", but needs ", size, " values");
    };
    const int64_t count = checked_multiply(columns_, blocks_);
    require_size(codes, checked_multiply(count, checked_multiply(words_, 4)), "B");
    require_size(scales, count, "scales");
    if (zeros != nullptr) {
      require_size(*zeros, zeros->dtype() == DType::uint8 ? columns_ * zero_bytes() : count,
                   "zero_points");
    }
    return packed_size(column_size(), columns_);
  }

  float zero_of(const Tensor* zeros, int64_t column, int64_t block) const {
    if (zeros == nullptr) return static_cast<float>(1 << (bits_ - 1));
    if (zeros->dtype() != DType::uint8) return zeros->data<float>()[column * blocks_ + block];
    const uint8_t byte = zeros->data<uint8_t>()[column * zero_bytes() + block * bits_ / 8];
    return static_cast<float>(byte >> (block * bits_ % 8) & ((1 << bits_) - 1));
  }

  /** Lays the weights out as simd::Unpack reads them. */
  void pack(const Tensor& codes, const Tensor& scales, const Tensor* zeros, float* packed) const {
    std::fill_n(packed, packed_size(column_size(), columns_), 0.0f);
    const uint8_t* from = codes.data<uint8_t>();
    for (int64_t column = 0; column < columns_; ++column) {
      const int64_t first = column - column % panel_columns_;
      const int64_t width = packed_size(1, std::min(panel_columns_, columns_ - first));
      float* to = packed + first * column_size();
      for (int64_t block = 0, lane = column - first; block < blocks_;
           ++block, to += (2 + words_) * width) {
        to[lane] = scales.data<float>()[column * blocks_ + block];
        to[width + lane] = zero_of(zeros, column, block);
        for (int64_t word = 0; word < words_; ++word, from += sizeof *to) {
          std::memcpy(to + (2 + word) * width + lane, from, sizeof *to);
        }
      }
    }
  }

  const float* pack(Context& context) const {
    const Tensor &codes = context.input(kCodes), &scales = context.input(kScales);
    const Tensor* zeros = context.optional_input(kZeros);
    float* packed = context.scratch<float>(checked_size(codes, scales, zeros));
    pack(codes, scales, zeros, packed);
    return packed;
  }

  int64_t depth_, columns_, bits_, block_, panel_columns_;
  /** The blocks of a column, and the words of codes in a block. */
  int64_t blocks_, words_;
  Tensor packed_;
};

}  // namespace

FERRULE_MICROSOFT_OPERATOR(
    MatMulNBits,
    "Multiplies by weights of 2, 4 or 8 bits, which are never expanded whole. It computes in "
    "float32 at every accuracy_level, and takes no g_idx.",
    make<MatMulNBits>)

}  // namespace ferrule::onnx
