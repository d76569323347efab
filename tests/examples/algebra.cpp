// Eigen's types, and C++20's spans, in each place where a type may stand.
#include <Eigen/LU>
#include <complex>
#include <ferrule/eigen.hpp>
#include <numeric>
#include <span>

namespace fr = ferrule;
using Eigen::Map;
using Eigen::MatrixXd;
using Eigen::Ref;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using AnyStride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;

namespace {

std::uint64_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

/// What C++ sees of an argument: where it lies, and a copy.
template <typename Parameter>
auto inspect(Parameter matrix) {  // NOLINT(performance-unnecessary-value-param): as users write it.
  return std::pair(address_of(matrix.data()), matrix.eval());
}

template <typename Parameter>
void number(Parameter matrix) {
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      matrix(row, column) = static_cast<double>(10 * row + column);
    }
  }
}

struct Projection {
  Ref<const MatrixXd> basis;
  Eigen::Vector2d offset{1, 2};
};

struct Physics {
  Eigen::Vector3d gravity{0, 0, -9.8};
  MatrixXd forces;
};

using Blocks = std::vector<std::optional<Map<MatrixXd>>>;

struct Filler {
  virtual ~Filler() = default;
  virtual void fill(Ref<MatrixXd> whole, const Blocks& blocks) const = 0;
};

struct HostFiller : fr::Trampoline<Filler> {
  void fill(Ref<MatrixXd> whole, const Blocks& blocks) const override {
    FERRULE_OVERRIDE_PURE(fill, whole, blocks);
  }
};

/// What a callee makes of a matrix, and of another in a list.
template <typename Fill>
std::pair<MatrixXd, MatrixXd> filled(const Fill& fill) {
  std::pair<MatrixXd, MatrixXd> both{MatrixXd::Ones(2, 3), MatrixXd::Ones(2, 3)};
  fill(both.first, Blocks{std::nullopt, Map<MatrixXd>(both.second.data(), 2, 3)});
  return both;
}

void define_spans(fr::ModuleBuilder& m) {
  m.def("total", [](std::span<const float> values) {
    return std::pair(address_of(values.data()), std::accumulate(values.begin(), values.end(), 0.0));
  });
  m.def("swap", [](std::span<std::int32_t, 2> pair) { std::swap(pair[0], pair[1]); });
  m.def("tail", [](std::span<const std::string> words) { return words.subspan(1); });
}

}  // namespace

FERRULE_MODULE(algebra, m) {
  m.def("see_matrix", inspect<const MatrixXd&>);
  m.def("see_ref", inspect<Ref<const MatrixXd>>);
  m.def("see_row_ref", inspect<const Ref<const RowMajor>&>);
  m.def("see_any_ref", inspect<Ref<const MatrixXd, 0, AnyStride>>);
  m.def("see_map", inspect<Map<const MatrixXd>>);
  m.def("see_vector", inspect<Ref<const VectorXd>>);
  m.def("see_any_row", inspect<Ref<const Eigen::RowVectorXd, 0, Eigen::InnerStride<>>>);
  m.def("see_small", inspect<Eigen::Array<std::complex<float>, -1, -1, 0, 2, 2>>);
  m.def("number_ref", number<Ref<MatrixXd>>, fr::arg("matrix"));
  m.def("number_row_map", number<Map<RowMajor>>);
  m.def("number_any_ref", number<Ref<MatrixXd, 0, AnyStride>>);
  m.def("made", [](std::int32_t rows, std::int32_t columns) {
    MatrixXd matrix(rows, columns);
    number<Ref<MatrixXd>>(matrix);
    const std::uint64_t address = address_of(matrix.data());
    return std::pair(address, std::move(matrix));
  });
  m.def(
      "solve",
      [](const Eigen::Matrix2d& a, const Eigen::Vector2d& b) -> Eigen::Vector2d {
        return a.inverse() * b;
      },
      fr::arg("a"), fr::arg("b") = Eigen::Vector2d(1, 0));
  m.def("residuals", [](const std::function<void(Ref<const VectorXd>, Ref<VectorXd>)>& cost) {
    MatrixXd both = MatrixXd::Constant(2, 2, 3);
    cost(both.col(0), both.col(1));
    return both;
  });
  m.class_<Filler, HostFiller>("Filler").init<>().def_abstract("fill", &Filler::fill);
  m.def("filled", filled<std::function<void(Ref<MatrixXd>, const Blocks&)>>);
  m.def("filled_by", [](const Filler& filler) {
    return filled([&](MatrixXd& whole, const Blocks& blocks) { filler.fill(whole, blocks); });
  });
  m.class_<Projection>("Projection")
      .init<Ref<const MatrixXd>>(fr::arg("basis"))
      .field("offset", &Projection::offset)
      .def("basis", [](const Projection& self) { return self.basis; });
  m.options<Physics>("Physics")
      .field("gravity", &Physics::gravity)
      .field("forces", &Physics::forces);
  m.def("physics", [](const Physics& physics) { return physics; }, fr::arg("physics") = Physics{});
  define_spans(m);
}
