// The two products of attention, done head by head so that the scores stay in the cache.
#pragma once

#include "kernel/kernel.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** A borrowed float32 tensor of [batch, heads, rows, columns], with any strides. */
template <class T>
struct Heads {
  T* data = nullptr;
  Dims strides;

  T* row(int64_t batch, int64_t head, int64_t index) const {
    return data + batch * strides[0] + head * strides[1] + index * strides[2];
  }
};

/** y = weigh(q * transpose(k)) * v. The columns of q and y are contiguous. */
struct AttentionProblem {
  Heads<const float> q, k, v;
  Heads<float> y;
  int64_t batch, heads, queries, keys, key_size, value_size;
  /** The query heads that share a head of k and v. */
  int64_t heads_per_key = 1;
};

/** Calls `weigh(batch, head, query, scores)` to turn each row of scores into weights. */
template <class Weigh>
void attend(Context& context, const AttentionProblem& p, const Weigh& weigh) {
  if (p.batch == 0 || p.heads == 0 || p.queries == 0) return;
  constexpr int64_t kQueriesAtOnce = 132;
  const int64_t blocks = (p.queries + kQueriesAtOnce - 1) / kQueriesAtOnce;
  const int64_t rows = (p.queries + blocks - 1) / blocks, stride = packed_size(1, p.keys);
  const int64_t k_room = packed_size(p.key_size, p.keys);
  const int64_t v_room = packed_size(p.keys, p.value_size);
  const int64_t room = checked_add(k_room + v_room, checked_multiply(rows, stride));
  float* memory = context.scratch<float>(checked_multiply(room, context.threads()));

  const double cost = static_cast<double>(rows + 8) * static_cast<double>(stride) *
                      static_cast<double>(p.key_size + p.value_size + 32) / 48;
  const int64_t tasks = checked_multiply(checked_multiply(p.batch, p.heads), blocks);
  context.parallel_for(tasks, cost, [&](int64_t first, int64_t last, int thread) {
    float *own = memory + thread * room, *scores = own + k_room + v_room;
    PackedMatrix k, v;
    for (int64_t task = first; task < last; ++task) {
      const int64_t b = task / blocks / p.heads, head = task / blocks % p.heads;
      const int64_t start = task % blocks * rows, count = std::min(rows, p.queries - start);
      if (task == first || (start == 0 && head % p.heads_per_key == 0)) {
        k = pack_matrix(p.k.row(b, head / p.heads_per_key, 0), p.key_size, p.keys, p.k.strides[3],
                        p.k.strides[2], own);
        v = pack_matrix(p.v.row(b, head / p.heads_per_key, 0), p.keys, p.value_size, p.v.strides[2],
                        p.v.strides[3], own + k_room);
      }
      multiply({.a = {p.q.row(b, head, start), count, p.q.strides[2]},
                .b = k,
                .c = scores,
                .c_stride = stride},
               1);
      for (int64_t i = 0; i < count; ++i) weigh(b, head, start + i, scores + i * stride);
      multiply({.a = {scores, count, stride},
                .b = v,
                .c = p.y.row(b, head, start),
                .c_stride = p.y.strides[2]},
               1);
    }
  });
}

}  // namespace ferrule::onnx
