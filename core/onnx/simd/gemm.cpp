#include "simd/gemm.h"

#include <algorithm>

#include "kernel/parallel.h"

namespace ferrule::onnx {
namespace {

using simd::kTileRows;

/** The rows that pass over one block of b before the next is fetched. */
constexpr int64_t kChunkRows = 22 * int64_t{kTileRows};
/** The floats in a block of b. It and its successor share the second-level cache with a's chunk. */
constexpr int64_t kBlockFloats = int64_t{32} * 1024;
constexpr int64_t kOnlyRun = 0;

int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/** The size of the fewest equal pieces of `total` that are each at most `limit`. */
int64_t even_piece(int64_t total, int64_t limit) {
  return total == 0 ? 1 : ceil_div(total, ceil_div(total, limit));
}

/** Splits a product into tasks, each a chunk of a's rows times a panel of b. */
class Plan {
 public:
  Plan(const Product& product, int threads)
      : product_(product),
        kernels_(simd::gemm()),
        panel_columns_(int64_t{kernels_.lanes} * kernels_.vectors),
        panels_(ceil_div(product.b.columns, panel_columns_)),
        group_size_(packed_size(product.b.depth, product.b.columns)),
        run_length_(product.b.depth / product.a.run_count) {
    int64_t chunks = ceil_div(product.a.count, kChunkRows);
    // With few tasks, more chunks let every thread have the same number.
    const int64_t across = panels_ * product.groups;
    while (chunks * across < int64_t{8} * threads && chunks * across % threads != 0 &&
           (chunks + 1) * 2 * kTileRows <= product.a.count) {
      ++chunks;
    }
    chunk_rows_ = ceil_div(ceil_div(product.a.count, chunks), kTileRows) * kTileRows;
    chunks_ = ceil_div(product.a.count, chunk_rows_);

    const int64_t block_depth = kBlockFloats / panel_columns_;
    block_length_ = even_piece(run_length_, block_depth);
    block_runs_ = block_length_ < run_length_
                      ? 1
                      : even_piece(product.a.run_count, block_depth / block_length_);
  }

  int64_t tasks() const { return chunks_ * product_.groups * panels_; }

  double nanoseconds_per_task() const {
    // Reading b sets the pace when there are few rows.
    const int64_t rows = std::max<int64_t>(std::min(chunk_rows_, product_.a.count), 3);
    const int64_t vectors = ceil_div(std::min(panel_columns_, product_.b.columns), kernels_.lanes);
    return static_cast<double>(rows * vectors) * static_cast<double>(product_.b.depth + 4) / 3;
  }

  void run(int64_t task) const {
    const Product& p = product_;
    const int64_t column = task % panels_ * panel_columns_;
    const int64_t group = task / panels_ % p.groups;
    const int64_t begin = task / (panels_ * p.groups) * chunk_rows_;
    const int64_t end = std::min(begin + chunk_rows_, p.a.count);
    const int64_t columns = std::min(panel_columns_, p.b.columns - column);
    const int64_t vectors = ceil_div(columns, kernels_.lanes);
    const int64_t width = vectors * kernels_.lanes;
    const int64_t corner = group * p.c_group_step + column;
    const int64_t tiles = ceil_div(end - begin, kTileRows);
    const float* b_end = p.b.data + p.groups * group_size_;

    simd::Tile tile;
    tile.b = p.b.data + group * group_size_ + column * p.b.depth;
    tile.c_stride = p.c_stride;
    tile.last_lanes = static_cast<int>(columns - (width - kernels_.lanes));
    tile.bias = p.bias != nullptr ? p.bias + group * p.b.columns + column : nullptr;
    const float* addend = p.addend;
    for (int64_t run = 0, k = 0; run < p.a.run_count;) {
      tile.runs = p.a.runs != nullptr ? p.a.runs + run : &kOnlyRun;
      tile.run_count = std::min(block_runs_, p.a.run_count - run);
      tile.run_length = std::min(block_length_, run_length_ - k);
      const float* a = p.a.data + group * p.a_group_step + k;
      k += tile.run_length;
      if (k == run_length_) {
        run += tile.run_count;
        k = 0;
      }
      const Activation bounds = run == p.a.run_count ? p.activation : Activation{};
      tile.low = bounds.low;
      tile.high = bounds.high;

      // Between them, the tiles fetch the next block, which follows this one in memory.
      const int64_t depth = tile.run_count * tile.run_length;
      const float* next = tile.b + depth * width;
      tile.prefetch = reinterpret_cast<uintptr_t>(next == b_end ? tile.b : next);
      tile.prefetch_step = next == b_end ? 0 : ceil_div(width * int64_t{sizeof(float)}, tiles);
      for (int64_t row = begin; row < end;) {
        // Two middling tiles are faster than a full one and a sliver.
        const int64_t left = end - row;
        const int64_t rows = left <= kTileRows               ? left
                             : left < int64_t{2} * kTileRows ? (left + 1) / 2
                                                             : kTileRows;
        for (int64_t r = 0; r < rows; ++r) {
          tile.a[r] = a + (p.a.starts != nullptr ? p.a.starts[row + r] : (row + r) * p.a.stride);
        }
        tile.c = p.c + corner + row * p.c_stride;
        tile.addend = addend != nullptr ? addend + corner + row * p.c_stride : nullptr;
        (p.a.count == 1 ? kernels_.row : kernels_.tile[rows - 1])[vectors - 1](tile);
        for (int64_t r = 0; bounds.map != nullptr && r < rows; ++r) {
          bounds.map(tile.c + r * p.c_stride, tile.c + r * p.c_stride, columns);
        }
        tile.prefetch += depth * tile.prefetch_step;
        row += rows;
      }
      tile.b = next;
      tile.bias = nullptr;
      addend = p.c;
    }
  }

 private:
  const Product& product_;
  const simd::GemmKernels& kernels_;
  int64_t panel_columns_, panels_, group_size_, run_length_;
  int64_t chunk_rows_, chunks_;
  /** A block of b matches this many of a's runs, or this much of one. */
  int64_t block_runs_, block_length_;
};

}  // namespace

int64_t packed_size(int64_t depth, int64_t columns) {
  const int64_t lanes = simd::gemm().lanes;
  return depth * ((columns + lanes - 1) & -lanes);
}

PackedMatrix pack_matrix(const float* b, int64_t depth, int64_t columns, int64_t row_stride,
                         int64_t column_stride, float* memory) {
  const simd::GemmKernels& kernels = simd::gemm();
  const int64_t panel_columns = int64_t{kernels.lanes} * kernels.vectors;
  for (int64_t column = 0; column < columns && depth > 0; column += panel_columns) {
    const int64_t used = std::min(panel_columns, columns - column);
    const int64_t width = packed_size(1, used);
    const float* from = b + column * column_stride;
    float* panel = memory + column * depth;
    if (used < width) std::fill_n(panel, depth * width, 0.0f);
    if (column_stride == 1) {
      for (int64_t k = 0; k < depth; ++k) {
        std::copy_n(from + k * row_stride, used, panel + k * width);
      }
    } else if (row_stride == 1) {
      kernels.transpose(from, column_stride, panel, width, used, depth);
    } else {
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t n = 0; n < used; ++n) {
          panel[k * width + n] = from[k * row_stride + n * column_stride];
        }
      }
    }
  }
  return {memory, depth, columns};
}

void copy_column(const PackedMatrix& matrix, int64_t column, float* to) {
  const int64_t panel_columns = int64_t{simd::gemm().lanes} * simd::gemm().vectors;
  const int64_t first = column - column % panel_columns;
  const int64_t width = packed_size(1, std::min(panel_columns, matrix.columns - first));
  const float* from = matrix.data + first * matrix.depth + (column - first);
  for (int64_t k = 0; k < matrix.depth; ++k) to[k] = from[k * width];
}

void multiply(const Product& product, int threads) {
  if (product.a.count == 0 || product.b.columns == 0) return;
  const Plan plan(product, threads);
  parallel_for(threads, plan.tasks(), plan.nanoseconds_per_task(), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      plan.run(product.backwards ? begin + end - 1 - task : task);
    }
  });
}

}  // namespace ferrule::onnx
