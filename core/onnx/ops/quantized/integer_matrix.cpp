#include "ops/quantized/integer_matrix.h"

#include "kernel/packing.h"
#include "ops/nn/broadcast.h"
#include "simd/quantized.h"

namespace ferrule::onnx {
namespace {

using Bytes = Types<uint8_t, int8_t>;

/** The rows that pass over a panel before it is made again. */
constexpr int64_t kChunkRows = 88 * int64_t{simd::kTileRows};

int64_t panel_columns() { return simd::integer().columns; }

int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/** What makes a byte of either type a signed one. */
template <class T>
constexpr int kSignShift = std::is_signed_v<T> ? 0 : 128;

template <class T>
void center(const Tensor& x, const Tensor& zero, int64_t depth, int64_t inner, int16_t* paired) {
  const T none = 0;
  const T* zeros = zero.dtype() != DType::undefined ? zero.data<T>() : &none;
  const Dims strides = strides_as(zero.shape(), x.shape());
  // A line is contiguous in x, and its zero points are one value or contiguous too.
  const int64_t length = inner > 1 ? inner : depth;
  const int64_t step = length > 1 ? offset_of(1, x.shape(), strides) : 0;
  const int64_t padded = 2 * pairs_of(depth);
  for (int64_t line = 0; line * length < x.size(); ++line) {
    const T* from = x.data<T>() + line * length;
    const T* own = zeros + offset_of(line * length, x.shape(), strides);
    const auto subtract = [&]<int kStride>(int16_t* to) {
      const T only = *own;
      if (step == 0) {
        for (int64_t i = 0; i < length; ++i) to[kStride * i] = static_cast<int16_t>(from[i] - only);
      } else {
        for (int64_t i = 0; i < length; ++i)
          to[kStride * i] = static_cast<int16_t>(from[i] - own[i]);
      }
    };
    if (inner == 1) {
      subtract.template operator()<1>(paired + line * padded);
    } else {
      const int64_t k = line % depth;
      subtract.template operator()<2>(paired + (line / depth * padded + k - k % 2) * inner + k % 2);
    }
  }
}

}  // namespace

void center_in_pairs(const Tensor& x, const Tensor& zero, int64_t depth, int64_t inner,
                     int16_t* paired) {
  if (x.size() == 0) return;
  if (depth % 2 != 0) std::fill_n(paired, x.size() / depth * (depth + 1), 0);
  dispatch<Bytes>(x.dtype(), [&]<class T>() { center<T>(x, zero, depth, inner, paired); });
}

// An odd depth's padding may hold anything, since the left-hand matrix has zeros there.
PackedBytes::PackedBytes(const Tensor& matrix, const Tensor& zero) : shape_(matrix.shape()) {
  const int64_t depth = shape_[0], columns = shape_[1], width = panel_columns();
  const int64_t padded = ceil_div(columns, width) * width, pairs = pairs_of(depth);
  zeros_ = Tensor(DType::uint8, {padded * 2 * int64_t{sizeof(int16_t)}});
  zeros_.zero();
  dispatch<Bytes>(matrix.dtype(), [&]<class T>() {
    auto* zeros = static_cast<int16_t*>(zeros_.raw());
    for (int64_t j = 0; j < columns; ++j) {
      const T given = zero.size() > 0 ? zero.data<T>()[j % zero.size()] : T{};
      zeros[2 * j] = zeros[2 * j + 1] = static_cast<int16_t>(given - kSignShift<T>);
    }
    codes_ = packed_once(matrix, "bytes", [&] {
      Tensor codes(DType::uint8, {padded * 2 * pairs});
      codes.zero();
      for (int64_t first = 0; first < columns; first += width) {
        const int64_t used = std::min(width, columns - first);
        for (int64_t k = 0; k < depth; ++k) {
          const T* from = matrix.data<T>() + k * columns + first;
          uint8_t* to = codes.data<uint8_t>() + first * 2 * pairs + (k - k % 2) * width + k % 2;
          for (int64_t j = 0; j < used; ++j)
            to[2 * j] = static_cast<uint8_t>(from[j] - kSignShift<T>);
        }
      }
      return codes;
    });
  });
}

std::span<const int8_t> PackedBytes::fill(int64_t column, int16_t* panel) const {
  const int64_t pairs = pairs_of(shape_[0]), size = panel_columns() * 2 * pairs;
  const int8_t* codes = static_cast<const int8_t*>(codes_.raw()) + column * 2 * pairs;
  simd::integer().widen(codes, static_cast<const int16_t*>(zeros_.raw()) + column * 2, pairs,
                        panel);
  return {codes + size, static_cast<size_t>(column + panel_columns() < shape_[1] ? size : 0)};
}

std::span<const int8_t> Windows::fill(int64_t column, int16_t* panel) const {
  constexpr size_t kPair = 2 * sizeof(int16_t);
  const int64_t width = panel_columns(), used = std::min(width, columns - column);
  const int64_t to_step = taps * width * 2, from_step = pixels * 2;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const auto source = [&](int64_t j) {
      return j >= used ? -1 : sources != nullptr ? sources[tap * columns + column + j] : column + j;
    };
    // Neighbouring windows mostly read neighbouring pixels, which are copied four at a time.
    for (int64_t j = 0; j < width;) {
      const int64_t first = source(j), count = channel_pairs;
      int16_t* to = panel + (tap * width + j) * 2;
      const auto copy = [&]<int kRun>(const int16_t* from, int64_t step) {
        for (int64_t c = 0; c < count; ++c)
          std::memcpy(to + c * to_step, from + c * step, kRun * kPair);
        j += kRun;
      };
      constexpr int16_t kZeros[2] = {};
      if (first < 0) {
        copy.operator()<1>(kZeros, 0);
      } else if (source(j + 1) == first + 1 && source(j + 2) == first + 2 &&
                 source(j + 3) == first + 3) {
        copy.operator()<4>(image + first * 2, from_step);
      } else {
        copy.operator()<1>(image + first * 2, from_step);
      }
    }
  }
  return {};
}

IntegerMultiplier::IntegerMultiplier(Context& context, int64_t rows, int64_t pairs, int64_t columns)
    : threads_(context.threads()),
      rows_(rows),
      pairs_(pairs),
      columns_(columns),
      room_(checked_multiply(pairs, 2 * panel_columns())),
      panels_(context.scratch<int16_t>(checked_multiply(room_, threads_))) {}

void IntegerMultiplier::operator()(const int16_t* a, const Panels& b, int32_t* c) const {
  const simd::IntegerKernels& kernels = simd::integer();
  const int64_t panels = ceil_div(columns_, kernels.columns), chunks = ceil_div(rows_, kChunkRows);
  const int64_t chunk_rows = ceil_div(rows_, chunks);
  const double cost = static_cast<double>(chunk_rows + 2) * static_cast<double>(pairs_ + 4) / 3;
  parallel_for(threads_, chunks * panels, cost, [&](int64_t first, int64_t last, int thread) {
    int16_t* panel = panels_ + thread * room_;
    for (int64_t task = first; task < last; ++task) {
      const int64_t column = task % panels * kernels.columns;
      const int64_t used = std::min<int64_t>(kernels.columns, columns_ - column);
      const int64_t start = task / panels * chunk_rows, end = std::min(start + chunk_rows, rows_);
      const std::span<const int8_t> next = b.fill(column, panel);
      const int64_t steps = std::max<int64_t>(ceil_div(end - start, simd::kTileRows) * pairs_, 1);
      simd::IntegerTile tile{.a_stride = 2 * pairs_,
                             .b = panel,
                             .pairs = pairs_,
                             .c_stride = columns_,
                             .columns = used,
                             .prefetch = reinterpret_cast<uintptr_t>(
                                 next.empty() ? static_cast<const void*>(panel) : next.data()),
                             .prefetch_step = ceil_div(std::ssize(next), steps)};
      for (int64_t row = start; row < end; row += simd::kTileRows) {
        tile.a = a + row * 2 * pairs_;
        tile.c = c + row * columns_ + column;
        kernels.tile[std::min<int64_t>(simd::kTileRows, end - row) - 1](tile);
        tile.prefetch += pairs_ * tile.prefetch_step;
      }
    }
  });
}

}  // namespace ferrule::onnx
