// The determinant.
#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

/** By Gaussian elimination with partial pivoting, which destroys the matrix. */
double determinant(double* matrix, int64_t n) {
  double result = 1;
  for (int64_t k = 0; k < n; ++k) {
    double* top = matrix + k * n;
    double* pivot = top;
    for (double* row = top; row < matrix + n * n; row += n) {
      if (std::isnan(row[k]) || std::abs(row[k]) > std::abs(pivot[k])) pivot = row;
    }
    if (pivot[k] == 0) return 0;
    if (pivot != top) {
      std::swap_ranges(top, top + n, pivot);
      result = -result;
    }
    result *= top[k];
    for (double* row = top + n; row < matrix + n * n; row += n) {
      const double factor = row[k] / top[k];
      for (int64_t j = k + 1; j < n; ++j) row[j] -= factor * top[j];
    }
  }
  return result;
}

void determinants(Context& context) {
  const Tensor& x = context.input(0);
  require(x.rank() >= 2 && x.dim(-1) == x.dim(-2), "expected square matrices, not ", x.shape());
  const int64_t n = x.dim(-1);
  StagedOutput y(context, 0, x.dtype(), x.shape().slice(0, x.rank() - 2), DType::float64);
  Tensor matrices = context.temporary(DType::float64, x.shape());
  convert_tensor(context, x, matrices);
  for (int64_t i = 0; i < y->size(); ++i) {
    y->data<double>()[i] = determinant(matrices.data<double>() + i * n * n, n);
  }
  y.commit(context);
}

}  // namespace

FERRULE_OPERATOR(Det, "Takes the determinant of each square matrix.", make<determinants>)

}  // namespace ferrule::onnx
