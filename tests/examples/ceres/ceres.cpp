// Non-linear least squares, by Ceres Solver.
#include <ceres/ceres.h>
#include <ceres/normal_prior.h>

#include <ferrule/eigen.hpp>

namespace fr = ferrule;
using ceres::CostFunction;
using ceres::IterationCallback;
using ceres::IterationSummary;
using ceres::LossFunction;
using ceres::Problem;
using ceres::VectorRef;
using Options = ceres::Solver::Options;
using Summary = ceres::Solver::Summary;
using Parameters = std::vector<ceres::ConstVectorRef>;
using Jacobians = std::vector<std::optional<ceres::MatrixRef>>;

namespace {

// Ceres ends the process on a bad argument, so each is checked first.
void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

struct Rho {
  double value, first, second;
};

struct HostCost : fr::Trampoline<CostFunction> {
  HostCost(int residuals, std::vector<std::int32_t> sizes) {
    require(residuals > 0 && !sizes.empty() && *std::min_element(sizes.begin(), sizes.end()) > 0,
            "a cost function needs residuals, and blocks that are not empty");
    set_num_residuals(residuals);
    *mutable_parameter_block_sizes() = std::move(sizes);
  }

  bool Evaluate(const double* const* values, double* residuals, double** slopes) const override {
    const auto evaluate = [&] {
      Parameters parameters;
      Jacobians jacobians(parameter_block_sizes().size());
      for (std::size_t i = 0; i < jacobians.size(); ++i) {
        const int size = parameter_block_sizes()[i];
        parameters.emplace_back(values[i], size);
        if (slopes && slopes[i]) jacobians[i].emplace(slopes[i], num_residuals(), size);
      }
      return find_override("evaluate")
          .call<bool>(parameters, VectorRef(residuals, num_residuals()), jacobians);
    };
    return defer_errors(evaluate, false);
  }
};

struct HostLoss : fr::Trampoline<LossFunction> {
  void Evaluate(double squared_norm, double* out) const override {
    const auto evaluate = [&] {
      const Rho rho = find_override("evaluate").call<Rho>(squared_norm);
      require(rho.first > 0 || (rho.first == 0 && rho.second <= 0), "a loss must not fall");
      return rho;
    };
    const Rho rho = defer_errors(evaluate, Rho{squared_norm, 1, 0});
    std::tie(out[0], out[1], out[2]) = std::tie(rho.value, rho.first, rho.second);
  }
};

struct HostCallback : fr::Trampoline<IterationCallback> {
  ceres::CallbackReturnType operator()(const IterationSummary& summary) override {
    return defer_errors([&] { FERRULE_OVERRIDE_PURE_AS("__call__", operator(), summary); },
                        ceres::SOLVER_ABORT);
  }
};

struct AbortOnStop : IterationCallback {
  explicit AbortOnStop(const fr::StopToken& stop) : stop(stop) {}
  ceres::CallbackReturnType operator()(const IterationSummary& /*summary*/) override {
    return stop.requested() ? ceres::SOLVER_ABORT : ceres::SOLVER_CONTINUE;
  }
  fr::StopToken stop;
};

/// The addresses of blocks that fit a cost function.
template <typename Block>
auto addresses(const CostFunction& cost, std::vector<Block>& blocks) {
  require(blocks.size() == cost.parameter_block_sizes().size(), "the number of blocks is wrong");
  std::vector<typename Block::PointerType> found;
  for (Block& block : blocks) {
    require(block.size() == cost.parameter_block_sizes()[found.size()], "a block's size is wrong");
    found.push_back(block.data());
  }
  return found;
}

bool evaluate_cost(const CostFunction& cost, Parameters parameters, VectorRef residuals,
                   Jacobians jacobians) {
  const std::vector<const double*> values = addresses(cost, parameters);
  require(residuals.size() == cost.num_residuals(), "the number of residuals is wrong");
  require(jacobians.size() == values.size(), "the number of Jacobians is wrong");
  std::vector<double*> slopes;
  for (auto& each : jacobians) {
    require(!each || (each->rows() == residuals.size() &&
                      each->cols() == parameters[slopes.size()].size()),
            "a Jacobian's shape is wrong");
    slopes.push_back(each ? each->data() : nullptr);
  }
  return cost.Evaluate(values.data(), residuals.data(), slopes.data());
}

Rho evaluate_loss(const LossFunction& loss, double squared_norm) {
  double out[3];
  loss.Evaluate(squared_norm, out);
  return {out[0], out[1], out[2]};
}

bool overlap(const VectorRef& a, const VectorRef& b) {
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

bool has_block(const Problem& problem, const VectorRef& block) {
  return problem.HasParameterBlock(block.data()) &&
         problem.ParameterBlockSize(block.data()) == block.size();
}

void add_residual_block(Problem& problem, CostFunction* cost, std::vector<VectorRef> blocks,
                        LossFunction* loss) {
  const std::vector<double*> values = addresses(*cost, blocks);
  for (const VectorRef& block : blocks) {
    for (const VectorRef& other : blocks) {
      require(&other == &block || !overlap(block, other), "two blocks overlap");
    }
    std::vector<double*> known;
    if (!has_block(problem, block)) problem.GetParameterBlocks(&known);
    for (double* other : known) {
      require(!overlap(block, {other, problem.ParameterBlockSize(other)}), "two blocks overlap");
    }
  }
  problem.AddResidualBlock(cost, loss, values);
}

Summary solve(Problem& problem, Options options, std::vector<IterationCallback*> callbacks,
              const fr::StopToken& stop) {
  if (std::string error; !options.IsValid(&error)) throw std::invalid_argument(error);
  AbortOnStop last(stop);
  options.callbacks = std::move(callbacks);
  options.callbacks.push_back(&last);
  Summary summary;
  ceres::Solve(options, &problem, &summary);
  return summary;
}

template <typename Loss>
void define_loss(fr::ModuleBuilder& m, const char* name) {
  const auto create = [](double scale) {
    require(scale > 0, "the scale must be positive");
    return Loss(scale);
  };
  m.class_<Loss, LossFunction>(name).factory(create, fr::arg("scale"));
}

void define_functions(fr::ModuleBuilder& m) {
  m.class_<CostFunction, HostCost>("CostFunction", "Residuals of some blocks of parameters.")
      .init<int, std::vector<std::int32_t>>(fr::arg("num_residuals"), fr::arg("block_sizes"))
      .def_abstract("evaluate", evaluate_cost,
                    "Fills the residuals, and each Jacobian it is given.", fr::arg("parameters"),
                    fr::arg("residuals"), fr::arg("jacobians"))
      .property("num_residuals", &CostFunction::num_residuals);
  m.class_<ceres::NormalPrior, CostFunction>("NormalPrior", "The residuals a (x - b).")
      .factory(
          [](const ceres::Matrix& a, const ceres::Vector& b) {
            require(a.size() > 0, "the matrix is empty");
            return std::make_unique<ceres::NormalPrior>(a, b);
          },
          fr::arg("a").shape("_, n"), fr::arg("b").shape("n"));

  m.record<Rho>("Rho", "A loss, and its derivatives.")
      .field("value", &Rho::value)
      .field("first", &Rho::first)
      .field("second", &Rho::second);
  m.class_<LossFunction, HostLoss>("LossFunction", "Lessens the pull of large residuals.")
      .init<>()
      .def_abstract("evaluate", evaluate_loss, fr::arg("squared_norm"));
  define_loss<ceres::HuberLoss>(m, "HuberLoss");
  define_loss<ceres::CauchyLoss>(m, "CauchyLoss");
  m.class_<ceres::ScaledLoss, LossFunction>("ScaledLoss")
      .factory(
          [](const LossFunction* loss, double factor) {
            require(factor > 0, "the factor must be positive");
            return std::make_unique<ceres::ScaledLoss>(loss, factor, ceres::DO_NOT_TAKE_OWNERSHIP);
          },
          fr::arg("loss"), fr::arg("factor"));
}

void define_solver(fr::ModuleBuilder& m) {
  m.enum_<ceres::LinearSolverType>("LinearSolverType")
      .value("dense_qr", ceres::DENSE_QR)
      .value("dense_normal_cholesky", ceres::DENSE_NORMAL_CHOLESKY)
      .value("sparse_normal_cholesky", ceres::SPARSE_NORMAL_CHOLESKY);
  m.options<Options>("SolverOptions")
      .field("linear_solver_type", &Options::linear_solver_type)
      .field("max_num_iterations", &Options::max_num_iterations)
      .field("function_tolerance", &Options::function_tolerance)
      .field("num_threads", &Options::num_threads);

  m.record<IterationSummary>("IterationSummary")
      .field("iteration", &IterationSummary::iteration)
      .field("cost", &IterationSummary::cost);
  m.enum_<ceres::CallbackReturnType>("Verdict")
      .value("proceed", ceres::SOLVER_CONTINUE)
      .value("abort", ceres::SOLVER_ABORT)
      .value("accept", ceres::SOLVER_TERMINATE_SUCCESSFULLY);
  m.class_<IterationCallback, HostCallback>("IterationCallback")
      .init<>()
      .def_abstract("__call__", &IterationCallback::operator(), fr::arg("summary"));
  m.class_<Summary>("Summary")
      .property("usable", &Summary::IsSolutionUsable)
      .property("final_cost", &Summary::final_cost)
      .property("iterations", &Summary::iterations)
      .def("__str__", &Summary::BriefReport);

  m.def("solve", solve, "Changes the problem's blocks in place.", fr::arg("problem"),
        fr::arg("options") = Options(), fr::arg("callbacks") = std::vector<IterationCallback*>(),
        fr::async());
}

}  // namespace

FERRULE_MODULE(ceres, m) {
  m.doc("Non-linear least squares, by Ceres Solver.");
  define_functions(m);
  define_solver(m);
  m.class_<Problem>("Problem")
      .factory([] {
        Problem::Options options;
        options.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
        options.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
        return Problem(options);
      })
      .def("add_residual_block", add_residual_block, fr::arg("cost").kept(),
           fr::arg("blocks").kept(), fr::arg("loss").kept() = nullptr)
      .def(
          "set_constant",
          [](Problem& problem, const VectorRef& block) {
            require(has_block(problem, block), "the problem has no such block");
            problem.SetParameterBlockConstant(block.data());
          },
          fr::arg("block"));
}
