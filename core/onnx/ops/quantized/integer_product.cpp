#include "ops/quantized/integer_product.h"

namespace ferrule::onnx {
namespace {

/** The most rows that pass over a panel, and their bytes, which stay in the second-level cache. */
constexpr int64_t kChunkRows = 192, kChunkBytes = int64_t{224} << 10;
/** The rows whose sums are finished together. A multiple of every register tile's. */
constexpr int64_t kBlockRows = 48;
/** Rows are copied in pieces of this many bytes, which may pass their end. */
constexpr int64_t kPiece = 32;

int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

uint8_t kernel_flip() { return simd::integer().signed_rows ? 128 : 0; }

}  // namespace

std::pair<float, float> Coding::bounds(const Activation& activation) const {
  const auto least = static_cast<float>(-flip() - zero), most = least + 255;
  if (!(scale > 0)) return {least, most};
  return {std::fmin(std::fmax(activation.low / scale, least), most),
          std::fmax(std::fmin(activation.high / scale, most), least)};
}

SumWriter::SumWriter(Context& context, const Destination& destination, int64_t columns,
                     const int32_t* weight_sums, int zero)
    : finish_(is_byte(destination.coding.dtype)            ? simd::layers().to_codes
              : destination.coding.dtype == DType::float32 ? simd::layers().to_floats
                                                           : simd::layers().to_integers),
      map_(destination.activation.map),
      item_size_(static_cast<int64_t>(size_of(destination.coding.dtype))) {
  const Coding& coding = destination.coding;
  const int64_t size = columns + simd::kChannelBand;
  auto* offsets = context.scratch<uint32_t>(size);
  float *scales = context.scratch<float>(2 * size), *bias = scales + size;
  std::fill_n(offsets, size, 0);
  std::fill_n(scales, 2 * size, 0.0f);
  if (destination.shift != nullptr) std::copy_n(destination.shift, columns, offsets);
  for (int64_t i = 0; i < columns; ++i) {
    offsets[i] -= static_cast<uint32_t>(zero) * static_cast<uint32_t>(weight_sums[i]);
  }
  const float factor = destination.factor, unit = coding.scale;
  if (const Tensor* given = destination.scales) {
    require(given->size() == 1 || given->size() == columns, "the weights' scale has shape ",
            given->shape(), ", but needs one value or ", columns);
    std::fill_n(scales, columns, *given->data<float>());
    std::copy_n(given->data<float>(), given->size(), scales);
    for (int64_t i = 0; i < columns; ++i) scales[i] = factor * scales[i] / unit;
  }
  if (const float* given = destination.bias) {
    for (int64_t i = 0; i < columns; ++i) bias[i] = given[i] / unit;
  }
  whole_.offsets = reinterpret_cast<const int32_t*>(offsets);
  whole_.scales = scales;
  whole_.bias = bias;
  whole_.addend = destination.addend;
  whole_.y = destination.y;
  whole_.y_stride = columns;
  whole_.zero = coding.zero;
  const Activation& activation = destination.activation;
  std::tie(whole_.low, whole_.high) = is_byte(coding.dtype)
                                          ? coding.bounds(activation)
                                          : std::pair(activation.low, activation.high);
}

void SumWriter::write(simd::IntegerResults& block, int64_t row, int64_t column) const {
  const int64_t corner = row * whole_.y_stride + column;
  block.offsets = whole_.offsets + column;
  block.scales = whole_.scales + column;
  block.bias = whole_.bias + column;
  block.addend = whole_.addend != nullptr ? whole_.addend + corner : nullptr;
  block.y = static_cast<char*>(whole_.y) + corner * item_size_;
  block.y_stride = whole_.y_stride;
  block.low = whole_.low;
  block.high = whole_.high;
  block.zero = whole_.zero;
  if (map_ == nullptr || block.addend != nullptr) finish_(block);
  if (map_ == nullptr) return;

  auto* y = static_cast<float*>(block.y);
  if (block.addend != nullptr) {
    for (int64_t r = 0; r < block.rows; ++r, y += whole_.y_stride) map_(y, y, block.columns);
    return;
  }
  // One long call is much faster than one for each short row, so the sums' memory is used again.
  auto* values = reinterpret_cast<float*>(const_cast<int32_t*>(block.sums));
  block.y = values;
  block.y_stride = block.sums_stride;
  finish_(block);
  for (int64_t r = 0; block.columns < block.sums_stride && r < block.rows; ++r) {
    std::fill(values + r * block.sums_stride + block.columns, values + (r + 1) * block.sums_stride,
              0);
  }
  map_(values, values, block.rows * block.sums_stride);
  for (int64_t r = 0; r < block.rows; ++r) {
    std::copy_n(values + r * block.sums_stride, block.columns, y + r * whole_.y_stride);
  }
}

/** Some rows of one group, as the kernel reads them. */
struct IntegerProduct::Chunk {
  const uint8_t* data = nullptr;
  int64_t stride = 0, row = -1, rows = 0, group = 0;
  const int32_t* sums = nullptr;
};

IntegerProduct::IntegerProduct(Context& context, const Coding& coding, int64_t rows,
                               const PackedBytes& b, const Destination& destination)
    : b_(b),
      threads_(context.threads()),
      flip_(coding.flip() ^ kernel_flip()),
      writer_(context, destination, b.groups * b.columns, b.sums(),
              coding.zero + coding.flip() - kernel_flip()),
      stride_(round_up(b.depth, simd::kStepDepth)),
      chunk_rows_(std::min(rows, std::clamp<int64_t>(kChunkBytes / (stride_ + 1), 8, kChunkRows))),
      room_(round_up(chunk_rows_ * stride_ + kPiece, 64)),
      copies_(context.scratch<uint8_t>(checked_multiply(room_, threads_))),
      row_sums_(context.scratch<int32_t>(kChunkRows * threads_)) {}

void IntegerProduct::take(const ByteRows& a, int64_t group, int64_t row, int64_t rows, int thread,
                          Chunk& chunk) const {
  const MatrixRows& layout = a.layout;
  const int64_t depth = b_.depth, corner = group * a.group_step;
  chunk = {copies_ + thread * room_, stride_, row, rows, group};
  // The weights of the depths that round a row up to whole steps are 0.
  if (layout.starts == nullptr && flip_ == 0 &&
      corner + (row + rows - 1) * layout.stride + stride_ <= a.size) {
    chunk.data = a.data + corner + row * layout.stride;
    chunk.stride = layout.stride;
  } else {
    uint8_t* const copy = copies_ + thread * room_;
    const int64_t run_count = layout.run_count, length = depth / run_count;
    const int64_t last_whole = a.size - round_up(length, kPiece);
    for (int64_t r = 0; r < rows && length > 0; ++r) {
      const int64_t start =
          corner + (layout.starts != nullptr ? layout.starts[row + r] : (row + r) * layout.stride);
      uint8_t* to = copy + r * stride_;
      for (int64_t run = 0; run < run_count; ++run, to += length) {
        const int64_t from = start + (layout.runs != nullptr ? layout.runs[run] : 0);
        if (from > last_whole) {
          std::memcpy(to, a.data + from, length);
          continue;
        }
        const uint8_t* source = a.data + from;
        for (int64_t i = 0; i < length; i += kPiece) std::memcpy(to + i, source + i, kPiece);
      }
    }
    if (flip_ != 0) {
      for (int64_t i = 0, count = rows * stride_; i < count; ++i) copy[i] ^= 128;
    }
  }
  if (b_.zeros() == nullptr) return;
  int32_t* sums = row_sums_ + thread * kChunkRows;
  const uint8_t flip = kernel_flip();
  for (int64_t r = 0; r < rows; ++r) {
    const uint8_t* codes = chunk.data + r * chunk.stride;
    uint32_t sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += codes[k] ^ flip;
    sums[r] = static_cast<int32_t>(sum - static_cast<uint32_t>(depth * flip));
  }
  chunk.sums = sums;
}

void IntegerProduct::multiply(const Chunk& chunk, int64_t panel, int64_t first) const {
  const simd::IntegerKernels& kernels = simd::integer();
  const simd::IntegerPanel b = b_.panel(chunk.group * b_.panels + panel);
  const int64_t column = chunk.group * b_.columns + panel * kernels.columns;
  alignas(64) int32_t sums[kBlockRows * simd::kChannelBand];
  simd::IntegerResults block;
  block.sums = sums;
  block.sums_stride = kernels.columns;
  block.columns = std::min<int64_t>(kernels.columns, b_.columns - panel * kernels.columns);
  block.zeros = chunk.sums != nullptr ? b_.zeros() + column : nullptr;
  // Between them, the blocks fetch the next panel, which follows this one in memory.
  const auto next = reinterpret_cast<uintptr_t>(b.depths + b.steps);
  const int64_t share =
      ceil_div(static_cast<int64_t>(next - reinterpret_cast<uintptr_t>(b.weights)), chunk.rows);
  for (int64_t r = 0; r < chunk.rows; r += kBlockRows) {
    block.rows = std::min(kBlockRows, chunk.rows - r);
    block.row_sums = chunk.sums != nullptr ? chunk.sums + r : nullptr;
    kernels.multiply(chunk.data + r * chunk.stride, chunk.stride, block.rows, b, sums,
                     next + r * share, block.rows * share);
    writer_.write(block, first + chunk.row + r, column);
  }
}

void IntegerProduct::operator()(const ByteRows& a, int64_t first) const {
  const int64_t count = a.layout.count, tile = simd::integer().rows;
  const int64_t rows =
      std::min(chunk_rows_, round_up(ceil_div(count, ceil_div(count, chunk_rows_)), tile));
  const int64_t parts = ceil_div(count, rows) * b_.groups;
  const double cost = static_cast<double>(rows + 2) * static_cast<double>(stride_ + 24) / 7;
  // A thread keeps its chunk from one range of tasks to the next.
  Chunk chunks[kMaxThreads];
  parallel_for(threads_, parts * b_.panels, cost, [&](int64_t begin, int64_t end, int thread) {
    Chunk chunk = chunks[thread];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task / b_.panels, row = part / b_.groups * rows,
                    group = part % b_.groups;
      if (chunk.row != row || chunk.group != group) {
        take(a, group, row, std::min(rows, count - row), thread, chunk);
      }
      multiply(chunk, task % b_.panels, first);
    }
    chunks[thread] = chunk;
  });
}

}  // namespace ferrule::onnx
