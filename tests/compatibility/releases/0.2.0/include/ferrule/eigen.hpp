// Eigen's Matrix, Array, Ref and Map as arrays. It needs Eigen 3.4 or later.
//
// A vector has rank 1 and a matrix rank 2. A Ref or a Map shares the caller's memory, a Matrix or
// an Array parameter is a copy, and one that is returned by value moves out.
#pragma once

#include <Eigen/Core>
#include <memory>

#include "ferrule.hpp"

namespace ferrule {
namespace detail {

template <int... Extent>
struct EigenExtents {
  static_assert(Eigen::Dynamic == -1);
  static constexpr int kRank = sizeof...(Extent);
  static constexpr std::int64_t shape[kRank] = {Extent...};
};

/// What all that hold a plain matrix type's elements share. A const Element is read-only.
template <typename Matrix, typename Element>
struct EigenShape
    : std::conditional_t<Matrix::IsVectorAtCompileTime, EigenExtents<Matrix::SizeAtCompileTime>,
                         EigenExtents<Matrix::RowsAtCompileTime, Matrix::ColsAtCompileTime>> {
  static constexpr bool kIsVector = Matrix::IsVectorAtCompileTime;
  using As = View<Element, kIsVector ? 1 : 2>;
  /// The axis whose elements are next to each other in a plain matrix.
  static constexpr int kInner = !kIsVector && Matrix::IsRowMajor;

  /// The rows and columns.
  static std::pair<Eigen::Index, Eigen::Index> size_of(const As& view) {
    const Eigen::Index rows = Matrix::RowsAtCompileTime == 1 ? 1 : view.shape(0);
    const Eigen::Index columns = Matrix::ColsAtCompileTime == 1 ? 1 : view.shape(!kIsVector);
    const auto exceeds = [](Eigen::Index extent, int most) { return most >= 0 && extent > most; };
    if (exceeds(rows, Matrix::MaxRowsAtCompileTime) ||
        exceeds(columns, Matrix::MaxColsAtCompileTime)) {
      raise(FERRULE_KIND_VALUE, {std::to_string(rows), " by ", std::to_string(columns),
                                 " is more than its Eigen type can hold"});
    }
    return {rows, columns};
  }

  static Matrix copy(const As& view) {
    const auto [rows, columns] = size_of(view);
    Matrix matrix;
    matrix.resize(rows, columns);
    auto* next = matrix.data();
    const Eigen::Index outer_stride = kIsVector ? 0 : view.stride(1 - kInner);
    for (Eigen::Index outer = 0; outer < (kIsVector ? 1 : matrix.outerSize()); ++outer) {
      for (Eigen::Index inner = 0; inner < view.shape(kInner); ++inner) {
        *next++ = view.data()[outer * outer_stride + inner * view.stride(kInner)];
      }
    }
    return matrix;
  }

  /// Gives what `use` makes of the layout of anything that has strides.
  template <typename Source, typename Use>
  static auto with_tensor(const Source& source, const Use& use) {
    std::int64_t shape[] = {kIsVector ? source.size() : source.rows(), source.cols()};
    std::int64_t strides[] = {kIsVector ? source.innerStride() : source.rowStride(),
                              source.colStride()};
    void* data = const_cast<std::remove_const_t<Element>*>(source.data());
    return use(
        DLTensor{data, {kDLCPU, 0}, EigenShape::kRank, dtype_of<Element>, shape, strides, 0});
  }
};

template <typename Matrix>
struct EigenOwner : EigenShape<Matrix, const typename Matrix::Scalar> {
  static constexpr bool borrows = false;

  static Matrix from(const typename EigenOwner::As& view) { return EigenOwner::copy(view); }
  static NDArray to(Matrix matrix) {
    // The elements of a fixed size lie in the matrix itself, which must therefore stay in place.
    auto owner = std::make_unique<Matrix>(std::move(matrix));
    return EigenOwner::with_tensor(
        *owner, [&](const DLTensor& tensor) { return NDArray::wrap(tensor, std::move(owner)); });
  }
};

template <typename Target>
using EigenElement = std::conditional_t<std::is_const_v<Target>, const typename Target::Scalar,
                                        typename Target::Scalar>;

/// A Ref or a Map of `Target`, which may be const.
template <typename Self, typename Target, int Alignment, typename Stride>
struct EigenBorrower : EigenShape<std::remove_const_t<Target>, EigenElement<Target>> {
  using Base = EigenShape<std::remove_const_t<Target>, EigenElement<Target>>;
  using As = typename Base::As;
  static constexpr int kInnerStride = Stride::InnerStrideAtCompileTime;
  static constexpr int kOuterStride = Stride::OuterStrideAtCompileTime;
  static constexpr bool kAnyInner = kInnerStride == Eigen::Dynamic;
  static constexpr bool kAnyOuter = kOuterStride == Eigen::Dynamic;
  static_assert(Alignment == Eigen::Unaligned && kInnerStride <= 1 && kOuterStride <= 0 &&
                    (Base::kIsVector || kAnyOuter || !kAnyInner),
                "Ferrule: a Ref or Map must be unaligned, with strides that are dense or Dynamic");

  static constexpr Layout layout =
      kAnyInner            ? Layout::any
      : Target::IsRowMajor ? (kAnyOuter ? Layout::padded_row_major : Layout::row_major)
                           : (kAnyOuter ? Layout::padded_column_major : Layout::column_major);

  static As to(const Self& source) {
    return Base::with_tensor(source, [](const DLTensor& tensor) { return As(tensor); });
  }

  static Self from(const As& view) {
    const auto [rows, columns] = Base::size_of(view);
    const std::int64_t run = view.shape(Base::kInner);
    // A stride that is never stepped along may be anything.
    Eigen::Index inner = run > 1 ? view.stride(Base::kInner) : 1;
    Eigen::Index outer = !Base::kIsVector && run > 0 && view.shape(1 - Base::kInner) > 1
                             ? view.stride(1 - Base::kInner)
                             : std::max<Eigen::Index>(run, 1);
    auto* data = view.data();
    if constexpr (kAnyInner && std::is_const_v<Target>) {
      // A Ref takes a stride of 0, which is a broadcast's, to mean dense.
      if (view.size() > 0 && (inner == 0 || outer == 0)) {
        data = Temporaries::keep(Base::copy(view)).data();
        inner = 1;
        outer = run;
      }
    }
    Eigen::Map<Target, Eigen::Unaligned, Stride> map(data, rows, columns, stride_of(outer, inner));
    return Self(map);
  }

 private:
  static Stride stride_of(Eigen::Index outer, Eigen::Index inner) {
    if constexpr (std::is_constructible_v<Stride, Eigen::Index, Eigen::Index>) {
      return Stride(kAnyOuter ? outer : kOuterStride, kAnyInner ? inner : kInnerStride);
    } else if constexpr (kAnyOuter || kAnyInner) {
      return Stride(kAnyOuter ? outer : inner);
    } else {
      return Stride();
    }
  }
};

}  // namespace detail

template <typename Scalar, int... Form>
struct Convert<Eigen::Matrix<Scalar, Form...>>
    : detail::EigenOwner<Eigen::Matrix<Scalar, Form...>> {};

template <typename Scalar, int... Form>
struct Convert<Eigen::Array<Scalar, Form...>> : detail::EigenOwner<Eigen::Array<Scalar, Form...>> {
};

template <typename Target, int Alignment, typename Stride>
struct Convert<Eigen::Ref<Target, Alignment, Stride>>
    : detail::EigenBorrower<Eigen::Ref<Target, Alignment, Stride>, Target, Alignment, Stride> {};

template <typename Target, int Alignment, typename Stride>
struct Convert<Eigen::Map<Target, Alignment, Stride>>
    : detail::EigenBorrower<Eigen::Map<Target, Alignment, Stride>, Target, Alignment, Stride> {};

}  // namespace ferrule
