// A kernel on the caller's own GPU arrays and stream.
#include <cuda_runtime.h>

#include <algorithm>
#include <ferrule/ferrule.hpp>
namespace fr = ferrule;

__global__ void saxpy_kernel(float a, const float* x, float* y, std::int64_t size) {
  const std::int64_t step = std::int64_t{blockDim.x} * gridDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += step) {
    y[i] += a * x[i];
  }
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void saxpy(float a, const fr::Array<const float, 1>& x, const fr::Array<float, 1>& y) {
  const int device = y.device().device_id;
  if (x.device().device_id != device) throw std::invalid_argument("x and y are on different GPUs");
  if (y.size() == 0) return;
  int previous = 0;
  check(cudaGetDevice(&previous));
  check(cudaSetDevice(device));
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>((y.size() + 255) / 256, 4096));
  saxpy_kernel<<<blocks, 256, 0, static_cast<cudaStream_t>(y.stream())>>>(a, x.data(), y.data(),
                                                                          y.size());
  const cudaError_t launched = cudaGetLastError();
  check(cudaSetDevice(previous));
  check(launched);
}

FERRULE_MODULE(saxpy, m) {
  m.def("saxpy", saxpy, "Queues y += a * x on the caller's stream.", fr::arg("a"),
        fr::arg("x").shape("n").contiguous().device(kDLCUDA),
        fr::arg("y").shape("n").contiguous().device(kDLCUDA));
}
