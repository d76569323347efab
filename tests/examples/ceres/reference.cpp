// The fits of the three programs in plain Ceres, which works out the derivatives itself.
#include <ceres/ceres.h>
#include <ceres/normal_prior.h>

#include <cstdio>

namespace {

struct Point {
  template <typename T>
  bool operator()(const T* curve, const T* offset, T* residual) const {
    residual[0] = exp(curve[0] * x + curve[1]) + offset[0] - y;
    return true;
  }
  double x, y;
};

void fit(const char* name, ceres::LossFunction* loss, ceres::CostFunction* prior = nullptr,
         bool fixed = false) {
  double curve[2] = {};
  double offset = 0;
  ceres::Problem problem;
  for (int i = 0; i < 100; ++i) {
    const double x = i / 20.0;
    const double y = std::exp(0.3 * x + 0.1) + 0.5 + 0.1 * std::sin(37 * i) + (i % 17 ? 0 : 3);
    auto* cost = new ceres::AutoDiffCostFunction<Point, 1, 2, 1>(new Point{x, y});
    problem.AddResidualBlock(cost, loss, curve, &offset);
  }
  if (prior) problem.AddResidualBlock(prior, nullptr, curve);
  if (fixed) problem.SetParameterBlockConstant(&offset);
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  options.function_tolerance = 1e-9;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  std::printf("%s: %.17g %.17g %.17g %.17g %zu\n", name, curve[0], curve[1], offset,
              summary.final_cost, summary.iterations.size());
}

}  // namespace

int main() {
  fit("plain", nullptr);
  fit("huber", new ceres::HuberLoss(0.2));
  fit("own loss", new ceres::CauchyLoss(1));
  fit("threads", new ceres::ScaledLoss(new ceres::CauchyLoss(1), 2, ceres::TAKE_OWNERSHIP));
  const ceres::Matrix weights{{30, 10}, {0, 20}};
  fit("prior", nullptr, new ceres::NormalPrior(weights, Eigen::Vector2d(0.2, 0.4)));
  fit("fixed", nullptr, nullptr, true);
}
