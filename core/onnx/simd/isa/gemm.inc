// The register tile of a matrix product, and transposition.
namespace {

// Six rows of sums, one row of b and one value of a must fit in the registers.
#if FERRULE_LANES == 16 || defined(__aarch64__)
constexpr int kTileVectors = 4;
#else
constexpr int kTileVectors = 2;
#endif

constexpr int64_t kLineBytes = 64;

/**
 * Adds the bias and addend to a row of sums, and stores it. It is outside the tiles, which would
 * otherwise hold a copy for every row.
 */
template <int kVectors, bool kPartial>
FERRULE_INLINE void finish(const Tile& tile, const Vec* sums, int rows) {
  const int64_t lanes = tile.last_lanes, stride = tile.c_stride;
  const float low = tile.low, high = tile.high;
  const float* addend = tile.addend;
  float* c = tile.c;
  constexpr int64_t kLast = (kVectors - 1) * kLanes;
  Vec bias[kVectors] = {};
  if (tile.bias != nullptr) {
    FERRULE_UNROLL
    for (int v = 0; v < kVectors - 1; ++v) bias[v] = load(tile.bias + v * kLanes);
    bias[kVectors - 1] = load_some<kPartial>(tile.bias + kLast, lanes);
  }
  for (int64_t r = 0; r < rows; ++r, sums += kVectors) {
    Vec values[kVectors];
    FERRULE_UNROLL
    for (int v = 0; v < kVectors; ++v) values[v] = sums[v] + bias[v];
    if (addend != nullptr) {
      FERRULE_UNROLL
      for (int v = 0; v < kVectors - 1; ++v) values[v] += load(addend + r * stride + v * kLanes);
      values[kVectors - 1] += load_some<kPartial>(addend + r * stride + kLast, lanes);
    }
    FERRULE_UNROLL
    for (int v = 0; v < kVectors - 1; ++v) {
      store(c + r * stride + v * kLanes, clamp(values[v], low, high));
    }
    store_some<kPartial>(c + r * stride + kLast, clamp(values[kVectors - 1], low, high), lanes);
  }
}

template <int kVectors>
__attribute__((noinline)) void finish(const Tile& tile, const Vec* sums, int rows) {
  if (tile.last_lanes == kLanes) {
    finish<kVectors, false>(tile, sums, rows);
  } else {
    finish<kVectors, true>(tile, sums, rows);
  }
}

/** Starts fetching what `finish` will touch. */
template <int kVectors>
__attribute__((noinline)) void prefetch_results(const Tile& tile, int rows) {
  for (int64_t r = 0; r < rows; ++r) {
    FERRULE_UNROLL
    for (int64_t i = 0; i < kVectors * kLanes; i += kLineBytes / sizeof(float)) {
      __builtin_prefetch(tile.c + r * tile.c_stride + i, 1);
      if (tile.addend != nullptr) __builtin_prefetch(tile.addend + r * tile.c_stride + i);
    }
  }
  // Keeps a function of nothing but hints from being removed.
  __asm__ volatile("");
}

template <int kRows, int kVectors>
void multiply_tile(const Tile& tile) {
  prefetch_results<kVectors>(tile, kRows);
  Vec sums[kRows][kVectors];
  const float* a[kRows];
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    a[r] = tile.a[r];
    FERRULE_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[r][v] = Vec{};
  }
  const float* b = tile.b;
  uintptr_t ahead = tile.prefetch;
  const int64_t step = tile.prefetch_step;
  for (int64_t run = 0; run < tile.run_count; ++run) {
    for (int64_t k = tile.runs[run], end = k + tile.run_length; k < end; ++k) {
      Vec row[kVectors];
      FERRULE_UNROLL
      for (int v = 0; v < kVectors; ++v) row[v] = load(b + v * kLanes);
      b += kVectors * kLanes;
      __builtin_prefetch(reinterpret_cast<const char*>(ahead), 0, 2);
      if (sizeof row > 2 * kLineBytes) {
        __builtin_prefetch(reinterpret_cast<const char*>(ahead + kLineBytes), 0, 2);
      }
      ahead += step;
      FERRULE_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const Vec factor = splat(a[r][k]);
        FERRULE_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(factor, row[v], sums[r][v]);
      }
    }
  }
  // A copy, so that the sums' own address is never taken and they stay in registers.
  Vec results[kRows * kVectors];
  FERRULE_UNROLL
  for (int r = 0; r < kRows; ++r) {
    FERRULE_UNROLL
    for (int v = 0; v < kVectors; ++v) results[r * kVectors + v] = sums[r][v];
  }
  finish<kVectors>(tile, results, kRows);
}

/**
 * With one row, each sum would wait for its own last addition, and memory sets the pace. So the
 * depth is cut in parts, each with its own sums, whose weights stream in side by side.
 */
template <int kVectors>
void multiply_row(const Tile& tile) {
  constexpr int kParts = 4;
  constexpr int64_t kWidth = kVectors * kLanes;
  const int64_t length = tile.run_length, part = length / kParts;
  Vec sums[kParts][kVectors];
  FERRULE_UNROLL
  for (int p = 0; p < kParts; ++p) {
    FERRULE_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[p][v] = Vec{};
  }
  const float* b = tile.b;
  for (int64_t run = 0; run < tile.run_count; ++run, b += length * kWidth) {
    const float* a = tile.a[0] + tile.runs[run];
    for (int64_t k = 0; k < part; ++k) {
      FERRULE_UNROLL
      for (int p = 0; p < kParts; ++p) {
        const Vec factor = splat(a[p * part + k]);
        const float* row = b + (p * part + k) * kWidth;
        FERRULE_UNROLL
        for (int v = 0; v < kVectors; ++v)
          sums[p][v] = fma(factor, load(row + v * kLanes), sums[p][v]);
      }
    }
    for (int64_t k = part * kParts; k < length; ++k) {
      FERRULE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[0][v] = fma(splat(a[k]), load(b + k * kWidth + v * kLanes), sums[0][v]);
      }
    }
  }
  Vec results[kVectors];
  FERRULE_UNROLL
  for (int v = 0; v < kVectors; ++v)
    results[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
  finish<kVectors>(tile, results, 1);
}

/** Transposes a block of at most one vector each way. */
void transpose_block(const float* x, int64_t x_stride, float* y, int64_t y_stride, int64_t rows,
                     int64_t columns) {
  // AVX-512's masks cost nothing, so it needs no second form for whole vectors.
  constexpr bool kMasks = kLanes == 16;
  Vec block[kLanes];
  FERRULE_UNROLL
  for (int i = 0; i < kLanes; ++i) {
    block[i] = i >= rows                      ? Vec{}
               : !kMasks && columns == kLanes ? load(x + i * x_stride)
                                              : load(x + i * x_stride, columns);
  }
  zip_rounds(block);
  FERRULE_UNROLL
  for (int j = 0; j < kLanes; ++j) {
    if (j >= columns) break;
    !kMasks&& rows == kLanes ? store(y + j * y_stride, block[j])
                             : store(y + j * y_stride, block[j], rows);
  }
}

void transpose(const float* x, int64_t x_stride, float* y, int64_t y_stride, int64_t rows,
               int64_t columns) {
  // A band of columns at a time, so that the lines being written stay in the cache.
  constexpr int64_t kBand = 64;
  for (int64_t band = 0; band < columns; band += kBand) {
    for (int64_t i = 0; i < rows; i += kLanes) {
      for (int64_t j = band; j < columns && j < band + kBand; j += kLanes) {
        transpose_block(x + i * x_stride + j, x_stride, y + j * y_stride + i, y_stride,
                        rows - i < kLanes ? rows - i : kLanes,
                        columns - j < kLanes ? columns - j : kLanes);
      }
    }
  }
}

/** Widths that this instruction set lacks are never called, so they repeat one that it has. */
constexpr int width(int vectors) noexcept {
  return vectors < kTileVectors ? vectors : kTileVectors;
}

}  // namespace

#define FERRULE_TILES(rows)                                                       \
  {multiply_tile<rows, 1>, multiply_tile<rows, 2>, multiply_tile<rows, width(3)>, \
   multiply_tile<rows, width(4)>}

const GemmKernels kGemm = {
    kLanes,
    kTileVectors,
    {FERRULE_TILES(1), FERRULE_TILES(2), FERRULE_TILES(3), FERRULE_TILES(4), FERRULE_TILES(5),
     FERRULE_TILES(6)},
    {multiply_row<1>, multiply_row<2>, multiply_row<width(3)>, multiply_row<width(4)>},
    transpose};
