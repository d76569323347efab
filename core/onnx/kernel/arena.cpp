#include "kernel/arena.h"

#include <ferrule/ferrule.h>

#include <algorithm>
#include <cstdlib>

#include "platform/platform.h"

#ifndef __has_feature
#define __has_feature(feature) 0  // NOLINT(bugprone-reserved-identifier)
#endif

namespace ferrule::onnx {
namespace {

constexpr size_t kAlignment = 64;

thread_local int64_t balance = 0;

size_t round_up(size_t size) { return (size + kAlignment - 1) & ~(kAlignment - 1); }

size_t largest_tensor() {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  return size_t{1} << 24;
#else
  static const size_t bytes = platform::physical_memory();
  return bytes;
#endif
}

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
// AddressSanitizer sees an overrun only if each tensor is an allocation of its exact size.
constexpr bool kSanitized = true;

char* heap_block(size_t size, void** heap) {
  if (posix_memalign(heap, kAlignment, size) != 0) *heap = nullptr;
  return static_cast<char*>(*heap);
}
#else
constexpr bool kSanitized = false;

// Aligning by hand, unlike posix_memalign, leaves no fragments between blocks of one size.
char* heap_block(size_t size, void** heap) {
  *heap = std::malloc(size + kAlignment);
  if (*heap != nullptr) platform::prefer_large_pages(*heap, size);
  return reinterpret_cast<char*>(round_up(reinterpret_cast<uintptr_t>(*heap)));
}
#endif

// Owns `storage` even if it throws.
Tensor finish(Storage* storage, DType dtype, const Dims& shape, size_t bytes) {
  if (storage->data == nullptr) storage->data = heap_block(bytes, &storage->heap);
  Tensor tensor(dtype, shape, storage->data, storage);
  if (storage->data == nullptr) raise(FERRULE_KIND_MEMORY, {"cannot allocate ", bytes, " bytes"});
  if (dtype == DType::string) {
    std::uninitialized_default_construct_n(tensor.data<std::string>(), tensor.size());
    storage->strings = tensor.size();
  }
  return tensor;
}

}  // namespace

size_t checked_byte_count(DType dtype, const Dims& shape) {
  require(shape.size() <= FERRULE_MAX_RANK, "a tensor cannot have ", shape.size(), " axes");
  auto bytes = static_cast<int64_t>(size_of(dtype));
  if (bytes == 0) refuse_dtype(dtype);
  // Kernels multiply any of the extents, so they must not overflow even beside a zero.
  bool empty = false;
  for (const int64_t extent : shape) {
    require(extent >= 0, "shape ", shape, " has a negative extent");
    empty |= extent == 0;
    require(!__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes), "shape ", shape,
            " is too large");
  }
  if (empty) return 0;
  if (static_cast<size_t>(bytes) > largest_tensor()) {
    raise(FERRULE_KIND_MEMORY, {"a ", dtype, " tensor of shape ", shape, " exceeds the memory"});
  }
  return bytes;
}

Tensor allocate_on_heap(DType dtype, const Dims& shape) {
  const size_t bytes = checked_byte_count(dtype, shape);
  auto* storage = new Storage{.size = bytes};
  balance += static_cast<int64_t>(bytes);
  return finish(storage, dtype, shape, bytes);
}

int64_t heap_balance() { return balance; }

void Storage::release() {
  // A sole owner needs no locked instruction: nobody else can add a reference.
  if (references.load(std::memory_order_acquire) != 1 &&
      references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  std::destroy_n(static_cast<std::string*>(data), strings);
  if (heap != nullptr) std::free(heap);
  if (arena != nullptr) {
    arena->recycle(this);
  } else {
    balance -= static_cast<int64_t>(size);
    delete this;
  }
}

Arena::~Arena() {
  for (const Storage* storage : spare_) delete storage;
  std::free(heap_);
}

void Arena::begin_run() {
  // One huge batch should not hold its memory for ever, nor should mixed sizes cause churn.
  constexpr int kPatience = 256;
  constexpr size_t kWorthFreeing = size_t{16} << 20;
  small_runs_ = capacity_ > kWorthFreeing && peak_ < capacity_ / 8 ? small_runs_ + 1 : 0;
  if (!kSanitized && (peak_ > capacity_ || small_runs_ > kPatience)) {
    std::free(heap_);
    buffer_ = heap_block(peak_, &heap_);
    capacity_ = buffer_ != nullptr ? peak_ : 0;
  }
  peak_ = 0;
}

Tensor Arena::allocate(DType dtype, const Dims& shape) {
  const size_t bytes = checked_byte_count(dtype, shape);
  if (budget_ != nullptr) {
    if (bytes > *budget_) raise(FERRULE_KIND_MEMORY, {"too large to compute at load"});
    *budget_ -= bytes;
    return allocate_on_heap(dtype, shape);
  }
  if (spare_.empty()) {
    if (++storages_ > std::min(spare_.capacity(), gaps_.capacity())) {
      spare_.reserve(2 * storages_);
      gaps_.reserve(2 * storages_);
    }
    spare_.push_back(new Storage);
  }
  Storage* storage = spare_.back();
  spare_.pop_back();
  storage->references.store(1, std::memory_order_relaxed);
  storage->arena = this;
  storage->size = round_up(std::max<size_t>(bytes, 1));
  storage->offset = place(storage->size);
  storage->data =
      storage->offset + storage->size <= capacity_ ? buffer_ + storage->offset : nullptr;
  storage->heap = nullptr;
  storage->strings = 0;
  return finish(storage, dtype, shape, bytes);
}

size_t Arena::place(size_t size) {
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    if (gap->size >= size && (best == gaps_.end() || gap->size < best->size)) best = gap;
  }
  if (best == gaps_.end()) {
    top_ += size;
    peak_ = std::max(peak_, top_);
    return top_ - size;
  }
  const size_t offset = best->offset;
  *best = {offset + size, best->size - size};
  if (best->size == 0) gaps_.erase(best);
  return offset;
}

void Arena::recycle(Storage* storage) {
  spare_.push_back(storage);
  Gap freed{storage->offset, storage->size};
  auto next = std::partition_point(gaps_.begin(), gaps_.end(),
                                   [&](const Gap& gap) { return gap.offset < freed.offset; });
  if (next != gaps_.end() && next->offset == freed.offset + freed.size) {
    freed.size += next->size;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && next[-1].offset + next[-1].size == freed.offset) {
    freed = {next[-1].offset, next[-1].size + freed.size};
    next = gaps_.erase(next - 1);
  }
  if (freed.offset + freed.size == top_) {
    top_ = freed.offset;
  } else {
    gaps_.insert(next, freed);
  }
}

}  // namespace ferrule::onnx
