// The functions of with_ferrule.cpp, with the checks that a tvm-ffi author writes by hand.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/error.h>
#include <tvm/ffi/function.h>

#include <cstdint>

namespace ffi = tvm::ffi;

namespace {

constexpr DLDataType kFloat32{kDLFloat, 32, 1};

struct Allocator {
  void AllocData(DLTensor* tensor) { tensor->data = new float[tensor->shape[0]]; }
  void FreeData(DLTensor* tensor) { delete[] static_cast<float*>(tensor->data); }
};

float* checked(const ffi::TensorView& tensor, const ffi::TensorView& like) {
  TVM_FFI_ICHECK(tensor.ndim() == 1 && tensor.dtype() == kFloat32 && tensor.IsContiguous() &&
                 tensor.device().device_type == kDLCPU && tensor.size(0) == like.size(0));
  return static_cast<float*>(tensor.data_ptr());
}

std::int64_t sum(std::int64_t a, std::int64_t b) { return a + b; }

void sum_first(ffi::TensorView a, ffi::TensorView b, ffi::TensorView out) {
  const float first = *checked(a, a);
  *checked(out, a) = first + *checked(b, a);
}

ffi::Tensor make_ramp(std::int64_t n) {
  auto out = ffi::Tensor::FromNDAlloc(Allocator(), {n}, kFloat32, {kDLCPU, 0});
  auto* data = static_cast<float*>(out.data_ptr());
  for (std::int64_t i = 0; i < n; ++i) data[i] = static_cast<float>(i);
  return out;
}

std::int64_t sum_of_calls(const ffi::TypedFunction<std::int64_t(std::int64_t)>& f, std::int64_t n) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += f(i);
  return total;
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, sum)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_first, sum_first)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(ramp, make_ramp)
TVM_FFI_DLL_EXPORT_TYPED_FUNC(sum_calls, sum_of_calls)
