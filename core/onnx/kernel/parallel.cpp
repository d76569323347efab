#include "kernel/parallel.h"

namespace ferrule::onnx {

int available_threads() { return 1; }

void parallel_for(int /*threads*/, int64_t count, double /*cost*/, RangeTask task) {
  if (count > 0) task(0, count, 0);
}

}  // namespace ferrule::onnx
