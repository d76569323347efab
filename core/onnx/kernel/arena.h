// The memory of tensors.
#pragma once

#include <atomic>
#include <map>

#include "kernel/tensor.h"

namespace ferrule::onnx {

class Arena;

/** Memory that tensors share. */
struct Storage {
  std::atomic<int64_t> references{1};
  /** Null if it belongs to no run. */
  Arena* arena = nullptr;
  /** Its place in the arena's plan, and its bytes. */
  size_t offset = 0;
  size_t size = 0;
  void* data = nullptr;
  /** What to free, if it came from the heap. */
  void* heap = nullptr;
  /** The strings in it, which need destroying. */
  int64_t strings = 0;
  /** The forms in which kernels have packed it, if it is a constant's; see kernel/packing.h. */
  std::unique_ptr<std::map<std::string, Tensor>> packings = nullptr;

  /** Drops a reference. The last one on an arena's storage is dropped by the arena's thread. */
  void release();
};

/** The bytes of a tensor. A bad shape, or one too large for this machine, is an error. */
size_t checked_byte_count(DType dtype, const Dims& shape);

/** A tensor that belongs to no run. */
Tensor allocate_on_heap(DType dtype, const Dims& shape);

/** The bytes of such tensors that this thread has allocated, less those that it has freed. */
int64_t heap_balance();

/**
 * The memory plan of one thread's runs. Every tensor gets an offset in an unbounded address space,
 * in the best of the gaps that dead tensors have left. Those that lie past the real buffer come
 * from the heap, and the next run grows the buffer to hold them. The offsets depend only on the
 * sizes, so a run that repeats earlier shapes allocates nothing, whatever its control flow.
 */
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /** Resizes the buffer for the runs so far. No tensor from this arena may be alive. */
  void begin_run();
  Tensor allocate(DType dtype, const Dims& shape);
  /** The bytes that it keeps between runs. */
  size_t capacity() const { return capacity_; }

  /** Makes tensors come from the heap and outlive the run, until they total `*budget` bytes. */
  void detach(size_t* budget) { budget_ = budget; }

 private:
  friend struct Storage;
  struct Gap {
    size_t offset;
    size_t size;
  };

  size_t place(size_t size);
  void recycle(Storage* storage);

  char* buffer_ = nullptr;
  void* heap_ = nullptr;
  size_t capacity_ = 0;
  /** The end of the last live tensor, and the furthest that it has been in this run. */
  size_t top_ = 0;
  size_t peak_ = 0;
  int small_runs_ = 0;
  /** Sorted, and never adjacent. Both lists have room for every storage, so recycle cannot fail. */
  std::vector<Gap> gaps_;
  std::vector<Storage*> spare_;
  size_t storages_ = 0;
  size_t* budget_ = nullptr;
};

}  // namespace ferrule::onnx
