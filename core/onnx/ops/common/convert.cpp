// A source is first widened to one of five types, which keeps the number of loops small.
#include "ops/common/convert.h"

#include "algorithms/numerals.h"
#include "ops/common/arithmetic.h"

namespace ferrule::onnx {
inline namespace common {
namespace {

constexpr int64_t kChunk = 512;

using Plain = Both<Integers, Types<bool>>;

template <class From, class To>
void cast_all(const From* source, void* target, int64_t count) {
  for (int64_t i = 0; i < count; ++i) static_cast<To*>(target)[i] = cast_number<To>(source[i]);
}

/** At most kChunk elements on their way to `to`. */
struct Destination {
  DType to;
  void* target;
  int64_t count;
  const Narrowing& narrowing;

  template <class From>
  [[gnu::noinline]] void put(const From* source) const {
    if (to == DType::float32) return cast_all<From, float>(source, target, count);
    if (to == DType::float64) return cast_all<From, double>(source, target, count);
    if (to == DType::int64) return cast_all<From, int64_t>(source, target, count);
    if (is_minifloat(to)) return put_minifloats(source);
    if constexpr (enabled(DType::string)) {
      if (to == DType::string) {
        auto* strings = static_cast<std::string*>(target);
        for (int64_t i = 0; i < count; ++i) format_number(source[i], strings[i]);
        return;
      }
    }
    dispatch<Plain>(to, [&]<class To>() { cast_all<From, To>(source, target, count); });
  }

  template <class From>
  void put_minifloats(const From* source) const {
    if constexpr (std::is_same_v<From, float>) {
      if (to == DType::float16) {
        for (int64_t i = 0; i < count; ++i)
          static_cast<Float16*>(target)[i] = to_float16(source[i]);
        return;
      }
      if (to == DType::bfloat16) {
        for (int64_t i = 0; i < count; ++i)
          static_cast<BFloat16*>(target)[i] = to_bfloat16(source[i]);
        return;
      }
    }
    double wide[kChunk];
    cast_all<From, double>(source, wide, count);
    encode_minifloats(to, wide, target, count, narrowing);
  }

  template <class Via, class From>
  void put_via(const From* source) const {
    Via wide[kChunk];
    cast_all<From, Via>(source, wide, count);
    put(wide);
  }

  /** Integers are read exactly, however long, where the target is one. */
  void put_strings(const std::string* source) const {
    for (int64_t i = 0; i < count; ++i) {
      const Destination one{to, static_cast<char*>(target) + i * size_of(to), 1, narrowing};
      if (const auto integer = parse_integer(source[i]); integer && is_integer(to)) {
        one.put(&*integer);
      } else {
        const double real = parse_real(source[i]);
        one.put(&real);
      }
    }
  }

  void put_any(DType from, const void* source) const {
    if (from == DType::float32) return put(static_cast<const float*>(source));
    if (from == DType::float64) return put(static_cast<const double*>(source));
    if (from == DType::int64) return put(static_cast<const int64_t*>(source));
    if constexpr (enabled(DType::string)) {
      if (from == DType::string) return put_strings(static_cast<const std::string*>(source));
    }
    if (is_minifloat(from)) {
      float wide[kChunk];
      decode_minifloats(from, source, wide, count);
      return put(wide);
    }
    dispatch<Plain>(from, [&]<class From>() {
      const auto* items = static_cast<const From*>(source);
      if constexpr (std::is_same_v<From, bool>) {
        // A host's array may spell true with any byte but zero.
        int32_t wide[kChunk];
        for (int64_t i = 0; i < count; ++i) wide[i] = static_cast<const uint8_t*>(source)[i] != 0;
        put(wide);
      } else if constexpr (sizeof(From) < 4) {
        put_via<int32_t>(items);
      } else if constexpr (std::is_same_v<From, uint32_t>) {
        put_via<int64_t>(items);
      } else {
        put(items);
      }
    });
  }
};

}  // namespace

void convert_elements(DType from, const void* source, DType to, void* target, int64_t count,
                      const Narrowing& narrowing) {
  const size_t from_size = size_of(from);
  const size_t to_size = size_of(to);
  for (int64_t first = 0; first < count; first += kChunk) {
    const Destination destination{to, static_cast<char*>(target) + first * to_size,
                                  std::min(kChunk, count - first), narrowing};
    destination.put_any(from, static_cast<const char*>(source) + first * from_size);
  }
}

void convert_tensor(const Context& context, const Tensor& source, Tensor& target,
                    const Narrowing& narrowing) {
  const DType from = source.dtype();
  const DType to = target.dtype();
  if (from == to) return target.copy_from(source);
  context.parallel_for(source.size(), 0.4, [&](int64_t first, int64_t last) {
    convert_elements(from, static_cast<const char*>(source.raw()) + first * size_of(from), to,
                     static_cast<char*>(target.raw()) + first * size_of(to), last - first,
                     narrowing);
  });
}

Tensor converted(Context& context, const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  Tensor result = context.temporary(dtype, x.shape());
  convert_tensor(context, x, result);
  return result;
}

Tensor widened(Context& context, const Tensor& x) {
  const DType dtype = x.dtype();
  if (is_minifloat(dtype)) return converted(context, x, DType::float32);
  const bool narrow = dtype == DType::boolean || (is_integer(dtype) && dtype != DType::uint64);
  return narrow ? converted(context, x, DType::int64) : x;
}

Tensor as_floating(Context& context, const Tensor& x) {
  if (x.dtype() == DType::string) refuse_dtype(x.dtype());
  const bool fits = x.dtype() == DType::float32 || size_of(x.dtype()) < sizeof(float);
  return converted(context, x, fits ? DType::float32 : DType::float64);
}

bool is_integer(DType dtype) {
  return (dtype >= DType::uint8 && dtype <= DType::int64) || dtype == DType::uint32 ||
         dtype == DType::uint64;
}

}  // namespace common
}  // namespace ferrule::onnx
