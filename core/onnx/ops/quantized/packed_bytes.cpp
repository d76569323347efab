#include "ops/quantized/packed_bytes.h"

#include <utility>

#include "kernel/packing.h"
#include "ops/nn/window.h"

namespace ferrule::onnx {
namespace {

using simd::kStepDepth;

constexpr int64_t kLine = 64;

int64_t step_size() { return int64_t{simd::integer().columns} * kStepDepth; }

int64_t panel_size(int64_t steps) {
  return round_up(checked_multiply(steps, step_size() + int64_t{sizeof(uint32_t)}), kLine);
}

/** Copies some columns to rows that are `stride` apart. */
void gather(const ByteWeights& weights, int64_t first, int64_t count, uint8_t* to, int64_t stride) {
  const auto* codes = static_cast<const uint8_t*>(weights.codes.raw());
  const int64_t channels = weights.channels, taps = weights.taps;
  if (channels == 0) return;
  if (!weights.by_column) {
    return transpose(codes + first, weights.columns, to, stride, channels, count);
  }
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t* from = codes + (first + i) * channels * taps;
    if (taps == 1) {
      std::copy_n(from, channels, to + i * stride);
    } else {
      transpose(from, taps, to + i * stride, channels, channels, taps);
    }
  }
}

struct Centered {
  int32_t sum, zero;
};

/** Makes a column signed bytes. It subtracts as much of the zero point as they have room for. */
Centered center(uint8_t* column, int64_t depth, bool is_signed, int zero) {
  const uint8_t flip = is_signed ? 128 : 0;
  zero += flip;
  auto least = static_cast<uint8_t>(zero), most = least;
  uint32_t sum = 0;
  for (int64_t k = 0; k < depth; ++k) {
    const uint8_t code = column[k] ^ flip;
    least = std::min(least, code);
    most = std::max(most, code);
    sum += code;
  }
  const int shift = std::clamp(zero, most - 127, least + 128);
  for (int64_t k = 0; k < depth; ++k) column[k] = static_cast<uint8_t>((column[k] ^ flip) - shift);
  return {static_cast<int32_t>(sum - static_cast<uint32_t>(depth * zero)), zero - shift};
}

/**
 * Orders the steps of a panel so that no sum of 16 bits can overflow. Weights cluster around zero,
 * so most steps find a partner among their neighbours. One that is too large even alone becomes
 * two, each with every other weight. `steps` and `depths` have room for that, and `order` too.
 */
class Arrangement {
 public:
  Arrangement(int8_t* steps, uint32_t* depths, uint32_t* order, int64_t count)
      : steps_(steps), depths_(depths), order_(order), count_(count), alone_(2 * count) {
    for (int64_t i = 0; i < count; ++i) depths[i] = static_cast<uint32_t>(i * kStepDepth);
    for (int64_t i = 0; i < count; ++i) place(static_cast<uint32_t>(i));
    std::copy(order + alone_, order + 2 * count,
              std::copy_n(waiting_, waiting_count_, order + paired_));
  }

  int64_t count() const { return count_; }
  int64_t paired() const { return paired_; }

 private:
  static constexpr int kMostWaiting = 8;

  int8_t* step(int64_t index) const { return steps_ + index * size_; }

  void place(uint32_t index) {
    static constexpr int8_t kNothing[simd::kChannelBand * kStepDepth] = {};
    for (uint32_t* other = waiting_ + waiting_count_; other-- != waiting_;) {
      if (!fits_(step(index), step(*other))) continue;
      order_[paired_++] = *other;
      order_[paired_++] = index;
      std::copy(other + 1, waiting_ + waiting_count_--, other);
      return;
    }
    if (!fits_(step(index), kNothing)) return split(index);
    if (waiting_count_ == kMostWaiting) {
      order_[--alone_] = waiting_[0];
      std::copy(waiting_ + 1, waiting_ + waiting_count_--, waiting_);
    }
    waiting_[waiting_count_++] = index;
  }

  void split(uint32_t index) {
    const auto twin = static_cast<uint32_t>(count_++);
    depths_[twin] = depths_[index];
    for (int64_t i = 0; i < size_; ++i) {
      step(twin)[i] = i % 2 != 0 ? std::exchange(step(index)[i], 0) : int8_t{};
    }
    place(index);
    place(twin);
  }

  bool (*fits_)(const int8_t*, const int8_t*) = simd::integer().fits;
  int64_t size_ = step_size();
  int8_t* steps_;
  uint32_t *depths_, *order_;
  int64_t count_, paired_ = 0;
  /** The steps that found no partner fill the order from its end. */
  int64_t alone_;
  uint32_t waiting_[kMostWaiting + 1] = {};
  int waiting_count_ = 0;
};

}  // namespace

int code_at(const Tensor& codes, int64_t index) {
  if (codes.size() == 0) return 0;
  if (codes.size() == 1) index = 0;
  return codes.dtype() == DType::int8 ? codes.data<int8_t>()[index] : codes.data<uint8_t>()[index];
}

void ByteWeights::check() const {
  if (!is_byte(codes.dtype())) refuse_dtype(codes.dtype());
  require(depth() <= INT32_MAX, "a product cannot sum ", depth(), " terms");
  require(zeros.dtype() == DType::undefined ||
              (zeros.dtype() == codes.dtype() &&
               (zeros.size() == 1 || zeros.size() == groups * columns)),
          "the weights' zero point must have their dtype, and one value or ", groups * columns);
}

PackedBytes::PackedBytes(const ByteWeights& weights, std::nullptr_t)
    : groups(weights.groups),
      columns(weights.columns),
      depth(weights.depth()),
      panels((columns + simd::integer().columns - 1) / simd::integer().columns) {
  weights.check();
}

PackedBytes::PackedBytes(const ByteWeights& weights) : PackedBytes(weights, nullptr) {
  const Dims form{weights.by_column, groups, columns, weights.channels};
  memory_ = packed_once(weights.codes, text("bytes", form, bytes_of(weights.zeros)), [&] {
    Tensor work(DType::uint8, {work_size()}), roomy(DType::uint8, {most_bytes()});
    Tensor exact(DType::uint8, {pack(weights, work.data<uint8_t>(), roomy.data<uint8_t>())});
    exact.copy_from(0, roomy, 0, exact.size());
    return exact;
  });
  find_zeros();
}

PackedBytes::PackedBytes(Context& context, const ByteWeights& weights)
    : PackedBytes(weights, nullptr) {
  memory_ = context.temporary(DType::uint8, {most_bytes()});
  Tensor work = context.temporary(DType::uint8, {work_size()});
  pack(weights, work.data<uint8_t>(), memory_.data<uint8_t>());
  find_zeros();
}

void PackedBytes::find_zeros() {
  const int32_t* zeros = sums() + list_size();
  has_zeros_ = std::any_of(zeros, zeros + groups * columns, [](int32_t zero) { return zero != 0; });
}

int64_t PackedBytes::header_size() const {
  const int64_t places = checked_multiply(groups * panels, sizeof(Place));
  return round_up(2 * list_size() * int64_t{sizeof(int32_t)} + places, kLine);
}

int64_t PackedBytes::most_bytes() const {
  const int64_t steps = 2 * round_up(depth, kStepDepth) / kStepDepth;
  return header_size() + checked_multiply(groups * panels, panel_size(steps));
}

// A panel's columns, twice its steps, and two lists of those.
int64_t PackedBytes::work_size() const {
  const int64_t steps = round_up(depth, kStepDepth) / kStepDepth;
  return steps * (3 * step_size() + 4 * int64_t{sizeof(uint32_t)});
}

int64_t PackedBytes::pack(const ByteWeights& weights, uint8_t* work, uint8_t* memory) const {
  const int64_t width = simd::integer().columns, size = step_size();
  const int64_t stride = round_up(depth, kStepDepth), count = stride / kStepDepth;
  auto* steps = reinterpret_cast<int8_t*>(work + count * size);
  auto* depths = reinterpret_cast<uint32_t*>(work + 3 * count * size);
  uint32_t* order = depths + 2 * count;
  auto* sums = reinterpret_cast<int32_t*>(memory);
  int32_t* zeros = sums + list_size();
  auto* places = reinterpret_cast<Place*>(zeros + list_size());
  std::fill_n(sums, 2 * list_size(), 0);

  int64_t used = header_size();
  for (int64_t panel = 0; panel < groups * panels; ++panel) {
    const int64_t column = panel % panels * width, first = panel / panels * columns + column;
    const int64_t filled = std::min(width, columns - column);
    std::fill_n(work, count * size, 0);
    gather(weights, first, filled, work, stride);
    for (int64_t i = 0; i < filled; ++i) {
      const Centered centered =
          center(work + i * stride, depth, weights.codes.dtype() == DType::int8,
                 code_at(weights.zeros, first + i));
      sums[first + i] = centered.sum;
      zeros[first + i] = centered.zero;
    }
    transpose(reinterpret_cast<const float*>(work), count, reinterpret_cast<float*>(steps), width,
              width, count);

    Place& place = places[panel] = {used, 0, count};
    if (simd::integer().fits != nullptr) {
      const Arrangement arrangement(steps, depths, order, count);
      place = {used, arrangement.paired(), arrangement.count()};
    } else {
      for (uint32_t i = 0; i < count; ++i) depths[order[i] = i] = i * kStepDepth;
    }
    auto* placed_depths = reinterpret_cast<uint32_t*>(memory + used + place.steps * size);
    for (int64_t i = 0; i < place.steps; ++i) {
      std::memcpy(memory + used + i * size, steps + order[i] * size, size);
      placed_depths[i] = depths[order[i]];
    }
    used += panel_size(place.steps);
  }
  return used;
}

simd::IntegerPanel PackedBytes::panel(int64_t index) const {
  const Place& place = reinterpret_cast<const Place*>(sums() + 2 * list_size())[index];
  const int8_t* weights = static_cast<const int8_t*>(memory_.raw()) + place.start;
  return {weights, reinterpret_cast<const uint32_t*>(weights + place.steps * step_size()),
          place.paired, place.steps};
}

}  // namespace ferrule::onnx
