#include "kernel/packing.h"

#include "kernel/arena.h"

namespace ferrule::onnx {

// The results hang on the constant's storage, so they are forgotten when that is freed.
Tensor packed_once(const Tensor& constant, const std::string& form,
                   const std::function<Tensor()>& pack) {
  Storage* storage = constant.storage();
  if (storage == nullptr) return pack();
  if (!storage->packings) storage->packings = std::make_unique<std::map<std::string, Tensor>>();
  const auto start = reinterpret_cast<uintptr_t>(constant.raw());
  Tensor& packed = (*storage->packings)[text(start, constant.dtype(), constant.shape(), form)];
  if (packed.dtype() == DType::undefined) packed = pack();
  return packed;
}

}  // namespace ferrule::onnx
