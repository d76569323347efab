// Operators that pack small codes into a stream of bits, and back.
#include <bit>

#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/walk.h"

namespace ferrule::onnx {
namespace {

/** A group of codes is the digits of one number, which takes `bits_` bits of the stream. */
class PackingKernel : public Kernel {
 protected:
  explicit PackingKernel(const Node& node) : axis_(node.get_int("axis", -1)) {
    require(node.has("bits") != node.has("radix") && node.has("radix") == node.has("group_size"),
            "give either bits, or both radix and group_size");
    const int64_t bits = node.get_int("bits", 1);
    require(bits >= 1 && bits <= 8, "bits must be from 1 to 8, not ", bits);
    radix_ = node.get_int("radix", int64_t{1} << bits);
    group_ = node.get_int("group_size", 1);
    require(radix_ >= 2 && radix_ <= 256 && group_ > 0,
            "radix must be from 2 to 256, and group_size positive");
    int64_t numbers = 1;
    for (int64_t i = 0; i < group_; ++i) numbers = checked_multiply(numbers, radix_);
    bits_ = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1)));
  }

  static int64_t word_bits(DType dtype) {
    require(dtype == DType::uint8 || dtype == DType::uint32, "the words must be uint8 or uint32");
    return dtype == DType::uint8 ? 8 : 32;
  }

  int64_t words_for(int64_t codes, DType dtype) const {
    return divide_up(checked_multiply(divide_up(codes, group_), bits_), word_bits(dtype));
  }

  int64_t axis_;
  int64_t radix_;
  int64_t group_;
  int64_t bits_;
};

class Pack final : public PackingKernel {
 public:
  explicit Pack(const Node& node)
      : PackingKernel(node),
        dtype_(dtype_from_onnx(node.get_int("output_type", static_cast<int>(DType::uint8)))),
        word_(word_bits(dtype_)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = normalize_axis(axis_, x.rank());
    const Dims shape = with_extent(x.shape(), axis, words_for(x.dim(axis), dtype_));
    StagedOutput y(context, 0, dtype_, shape, DType::int64);
    if (x.size() == 0) return;
    y->zero();
    const AxisView from(x.shape(), axis);
    for (int64_t line = 0; line < from.outer * from.inner; ++line) {
      const uint8_t* codes = x.data<uint8_t>() + from.line_start(line);
      int64_t* words = y->data<int64_t>() + AxisView(shape, axis).line_start(line);
      for (int64_t first = 0, at = 0; first < from.extent; first += group_) {
        int64_t number = 0;
        for (int64_t i = std::min(first + group_, from.extent) - 1; i >= first; --i) {
          const int64_t code = codes[i * from.inner];
          require(code < radix_, "the code ", code, " is not below the radix ", radix_);
          number = number * radix_ + code;
        }
        for (int64_t bit = 0; bit < bits_; ++bit, ++at) {
          words[at / word_ * from.inner] |= (number >> bit & 1) << at % word_;
        }
      }
    }
    y.commit(context);
  }

 private:
  DType dtype_;
  int64_t word_;
};

class Unpack final : public PackingKernel {
 public:
  explicit Unpack(const Node& node) : PackingKernel(node) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int64_t count = context.input(1).to_int();
    const int axis = normalize_axis(axis_, x.rank());
    require(count >= 0 && words_for(count, x.dtype()) == x.dim(axis), count, " codes do not take ",
            x.dim(axis), " words");
    Tensor& y = context.output(0, DType::uint8, with_extent(x.shape(), axis, count));
    if (y.size() == 0) return;
    const int64_t word = word_bits(x.dtype());
    const auto* all_words = elements_as<int64_t>(context, x);
    const AxisView from(x.shape(), axis);
    for (int64_t line = 0; line < from.outer * from.inner; ++line) {
      const int64_t* words = all_words + from.line_start(line);
      uint8_t* codes = y.data<uint8_t>() + AxisView(y.shape(), axis).line_start(line);
      for (int64_t first = 0, at = 0; first < count; first += group_) {
        int64_t number = 0;
        for (int64_t bit = 0; bit < bits_; ++bit, ++at) {
          number |= (words[at / word * from.inner] >> at % word & 1) << bit;
        }
        for (int64_t i = first; i < std::min(first + group_, count); ++i, number /= radix_) {
          codes[i * from.inner] = static_cast<uint8_t>(number % radix_);
        }
      }
    }
  }
};

}  // namespace

FERRULE_OPERATOR(Pack, "Packs small codes into the bits of words, along an axis.", make<Pack>)
FERRULE_OPERATOR(Unpack, "Recovers the codes that Pack stored.", make<Unpack>)

}  // namespace ferrule::onnx
