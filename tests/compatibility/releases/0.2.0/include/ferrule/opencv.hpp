// OpenCV's Mat and Mat_ as arrays. It needs OpenCV 4.
//
// An image has the shape (rows, columns), or with several channels (rows, columns, channels). A Mat
// parameter shares the caller's memory and keeps it alive, so C++ may store it. Only a const
// reference is read-only: any other Mat can write to what it shares.
#pragma once

#include <exception>
#include <opencv2/core.hpp>

#include "ferrule.hpp"

namespace ferrule::detail {

constexpr int kMostMatDims = 32;

/// The dtypes of CV_8U to CV_16F.
constexpr DLDataType kMatDepths[] = {
    dtype_of<std::uint8_t>, dtype_of<std::int8_t>, dtype_of<std::uint16_t>, dtype_of<std::int16_t>,
    dtype_of<std::int32_t>, dtype_of<float>,       dtype_of<double>,        dtype_of<Float16>};

/// Lets a Mat own an NDArray. It allocates nothing: a Mat that grows uses OpenCV's allocator.
class ArrayAllocator final : public cv::MatAllocator {
 public:
  /// It is never destroyed, since a static Mat may end after it would.
  FERRULE_PER_MODULE_ static const ArrayAllocator* instance() {
    static const auto* const allocator = new ArrayAllocator;
    return allocator;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* step,
                         cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getDefaultAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getDefaultAllocator()->allocate(data, flags, usage);
  }
  void deallocate(cv::UMatData* data) const override {
    delete static_cast<NDArray*>(data->userdata);
    delete data;
  }
};

inline int mat_depth(DLDataType dtype) {
  for (int depth = 0; depth < static_cast<int>(std::size(kMatDepths)); ++depth) {
    const DLDataType known = kMatDepths[depth];
    if (known.code == dtype.code && known.bits == dtype.bits && dtype.lanes == 1) return depth;
  }
  const Value name = call_runtime("ferrule.dtype_name",
                                  {integer(dtype.code), integer(dtype.bits), integer(dtype.lanes)});
  raise(FERRULE_KIND_TYPE,
        {"a cv::Mat holds uint8, int8, uint16, int16, int32, float16, float32 or float64, and not ",
         contents(name.raw())});
}

/// A Mat over a checked array, whose rows are dense.
inline cv::Mat to_mat(NDArray array) {
  const DLTensor& tensor = array.tensor();
  const int depth = mat_depth(tensor.dtype);
  const std::size_t size = tensor.dtype.bits / 8U;
  const bool has_channels = tensor.ndim == 3 && tensor.shape[2] > 0 && tensor.shape[2] <= CV_CN_MAX;
  const int dims = tensor.ndim - has_channels;
  if (dims < 1 || dims > kMostMatDims) {
    raise(FERRULE_KIND_TYPE, {"a cv::Mat cannot have rank ", std::to_string(tensor.ndim)});
  }
  if (reinterpret_cast<std::uintptr_t>(tensor.data) % size != 0) {
    raise(FERRULE_KIND_TYPE, {"the array is misaligned"});
  }
  int sizes[kMostMatDims];
  std::size_t steps[kMostMatDims];
  for (int axis = 0; axis < dims; ++axis) {
    if (tensor.shape[axis] > INT_MAX) {
      raise(FERRULE_KIND_VALUE, {"an extent of a cv::Mat must be less than 2^31"});
    }
    sizes[axis] = static_cast<int>(tensor.shape[axis]);
    steps[axis] = static_cast<std::size_t>(tensor.strides[axis]) * size;
  }
  const int type = CV_MAKETYPE(depth, has_channels ? static_cast<int>(tensor.shape[2]) : 1);
  if (array.size() == 0) return {dims, sizes, type};
  cv::Mat mat(dims, sizes, type, tensor.data, steps);
  mat.u = new cv::UMatData(ArrayAllocator::instance());
  mat.addref();
  mat.u->data = mat.u->origdata = mat.data;
  mat.u->size = static_cast<std::size_t>(mat.dataend - mat.datastart);
  mat.u->userdata = new NDArray(std::move(array));
  return mat;
}

/// An array that owns `mat`, or a copy if that does not own its elements.
inline NDArray from_mat(cv::Mat mat, bool always_channels) {
  if (!mat.u && !mat.empty()) mat = mat.clone();
  if (mat.depth() >= static_cast<int>(std::size(kMatDepths))) {
    raise(FERRULE_KIND_TYPE, {"no dtype is known for the depth ", std::to_string(mat.depth())});
  }
  std::int64_t shape[kMostMatDims + 1] = {};
  std::int64_t strides[kMostMatDims + 1] = {};
  int rank = std::max(mat.dims, 2);
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape[axis] = mat.size[axis];
    strides[axis] = static_cast<std::int64_t>(mat.step[axis] / mat.elemSize1());
  }
  if (mat.channels() > 1 || always_channels) {
    shape[rank] = mat.channels();
    strides[rank++] = 1;
  }
  const DLTensor tensor{mat.data, {kDLCPU, 0}, rank, kMatDepths[mat.depth()], shape, strides, 0};
  // A part of an argument is no more writable than that was, and its bytes are counted already.
  const bool is_lent = mat.u && mat.u->currAllocator == ArrayAllocator::instance();
  const bool read_only = is_lent && static_cast<NDArray*>(mat.u->userdata)->is_read_only();
  return NDArray::wrap(
      tensor, std::move(mat),
      (is_lent ? FERRULE_ARRAY_BORROWED : 0) | (read_only ? FERRULE_ARRAY_READ_ONLY : 0));
}

/// With no `Channels`, a Mat of any type.
template <typename Mat, int Depth = 0, int Channels = 0>
struct MatConverter : Owning {
  static constexpr std::int64_t kExtents[] = {-1, -1, Channels};
  static constexpr TypeInfo info(int flags) {
    TypeInfo made =
        array_info(Channels ? kMatDepths[Depth] : DLDataType(), Channels ? 2 + (Channels > 1) : -1,
                   flags | TypeInfo::kContiguous | TypeInfo::kPadded | TypeInfo::kConverted);
    made.extents = kExtents;
    return made;
  }
  static constexpr TypeInfo kInfo = info(0);
  static constexpr TypeInfo kWritableInfo = info(TypeInfo::kWritable);

  static Mat from(const ferrule_value& value) { return Mat(to_mat(NDArray(share(value)))); }
  static Value to(Mat&& mat) { return Value::of(from_mat(std::move(mat), Channels > 1)); }
  /// One that stays in C++ is copied.
  static Value to(const Mat& mat) { return to(mat.clone()); }
};

template <>
struct Converter<cv::Mat> : MatConverter<cv::Mat> {};

template <typename T>
struct Converter<cv::Mat_<T>>
    : MatConverter<cv::Mat_<T>, cv::traits::Depth<T>::value, cv::DataType<T>::channels> {};

template <typename P, typename Mat>
struct MatParameter {
  static constexpr const TypeInfo* kInfo =
      std::is_same_v<P, const Mat&> ? &Converter<Mat>::kInfo : &Converter<Mat>::kWritableInfo;

  explicit MatParameter(const ferrule_value& value) : mat(Converter<Mat>::from(value)) {}
  MatParameter(const MatParameter&) = delete;
  MatParameter& operator=(const MatParameter&) = delete;
  /// OpenCV replaces an output of another size or type without a word.
  ~MatParameter() noexcept(!std::is_same_v<P, Mat&>) {
    if constexpr (std::is_same_v<P, Mat&>) {
      if (mat.data == given || std::uncaught_exceptions() > exceptions) return;
      raise(
          FERRULE_KIND_VALUE,
          {"C++ replaced the memory of a cv::Mat&, so the caller's array lacks the result; it is ",
           std::to_string(mat.rows), " by ", std::to_string(mat.cols), " of ",
           cv::typeToString(mat.type())});
    }
  }
  P get() { return static_cast<P>(mat); }

  Mat mat;
  const void* given = mat.data;
  int exceptions = std::uncaught_exceptions();
};

template <typename P>
struct Parameter<P, cv::Mat, false> : MatParameter<P, cv::Mat> {
  using MatParameter<P, cv::Mat>::MatParameter;
};

template <typename P, typename T>
struct Parameter<P, cv::Mat_<T>, false> : MatParameter<P, cv::Mat_<T>> {
  using MatParameter<P, cv::Mat_<T>>::MatParameter;
};

}  // namespace ferrule::detail
