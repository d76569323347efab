// The same ten functions, in tvm-ffi's own types, which carry no dtype or rank.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>
#include <tvm/ffi/string.h>

namespace ffi = tvm::ffi;

namespace {

template <typename T>
T* elements(ffi::TensorView tensor, int rank) {
  TVM_FFI_ICHECK(tensor.ndim() == rank && tensor.IsContiguous() &&
                 tensor.dtype().code == kDLFloat && tensor.dtype().bits == 8 * sizeof(T));
  return static_cast<T*>(tensor.data_ptr());
}

int64_t add(int64_t a, int64_t b) { return a + b; }
double mix(double a, double b, double t) { return a + (b - a) * t; }
bool is_even(int32_t n) { return n % 2 == 0; }
ffi::String greet(const ffi::String& name) { return "Hello, " + name; }
int64_t or_zero(const ffi::Optional<int64_t>& value) { return value.value_or(0); }
double apply(const ffi::TypedFunction<double(double)>& f, double x) { return f(x); }

ffi::Array<int64_t> count_up(int64_t n) {
  ffi::Array<int64_t> out;
  for (int64_t i = 0; i < n; ++i) out.push_back(i);
  return out;
}

float sum(ffi::TensorView x) {
  const float* data = elements<float>(x, 1);
  float total = 0;
  for (int64_t i = 0; i < x.numel(); ++i) total += data[i];
  return total;
}

void scale(ffi::TensorView image, float factor) {
  float* data = elements<float>(image, 2);
  for (int64_t i = 0; i < image.numel(); ++i) data[i] *= factor;
}

void axpy(double a, ffi::TensorView x, ffi::TensorView y) {
  const double* from = elements<double>(x, 1);
  double* to = elements<double>(y, 1);
  for (int64_t i = 0; i < y.numel(); ++i) to[i] += a * from[i];
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, add);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(mix, mix);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(is_even, is_even);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(greet, greet);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(count_up, count_up);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(or_zero, or_zero);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(apply, apply);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(sum, sum);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale, scale);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(axpy, axpy);
