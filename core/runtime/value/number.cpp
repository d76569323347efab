#include "value/number.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "value/describe.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// A 16-bit float with this many bits of fraction: 10 for float16, 7 for bfloat16.
template <int Fraction>
struct Small {
  static constexpr int kBias = (1 << (14 - Fraction)) - 1;
  static constexpr int kInfinity = 0x7FFF >> Fraction << Fraction;

  double value() const {
    const int magnitude = bits & 0x7FFF;
    const int exponent = std::max(magnitude >> Fraction, 1);
    const double size =
        magnitude > kInfinity ? NAN
        : magnitude == kInfinity
            ? INFINITY
            : std::ldexp(magnitude - ((exponent - 1) << Fraction), exponent - kBias - Fraction);
    return bits & 0x8000 ? -size : size;
  }

  static Small nearest(double value) {
    const double size = std::fabs(value);
    int magnitude = std::isnan(size) ? kInfinity | 1 << (Fraction - 1) : size == 0 ? 0 : kInfinity;
    if (size > 0 && size < std::ldexp(2, kBias)) {
      const int exponent = std::max(std::ilogb(size), 1 - kBias);
      // A fraction that rounds up to 2 carries into the exponent.
      magnitude = ((exponent + kBias - 1) << Fraction) +
                  static_cast<int>(std::nearbyint(std::ldexp(size, Fraction - exponent)));
    }
    return {static_cast<uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0))};
  }

  uint16_t bits;
};

struct Bool {
  uint8_t byte;
};

template <typename T>
struct Complex {
  T real;
  T imaginary;
};

template <typename T>
T convert(const ferrule_value& value) {
  if (value.tag == FERRULE_UINT) return static_cast<T>(value.as.unsigned_integer);
  if (value.tag != FERRULE_FLOAT) return static_cast<T>(value.as.integer);
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value.as.real)) return 0;
    if (value.as.real <= static_cast<double>(Limits::min())) return Limits::min();
    if (value.as.real >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value.as.real);
}

template <typename T>
Number widen(T element) {
  if constexpr (std::is_floating_point_v<T>) {
    return {real_value(element), 0};
  } else {
    const int32_t tag = std::is_same_v<T, uint64_t> ? FERRULE_UINT : FERRULE_INT;
    return {integer_value(static_cast<int64_t>(element), tag), 0};
  }
}
Number widen(Bool element) { return {integer_value(element.byte != 0, FERRULE_BOOL), 0}; }
template <int Fraction>
Number widen(Small<Fraction> element) {
  return {real_value(element.value()), 0};
}
template <typename T>
Number widen(Complex<T> element) {
  return {real_value(element.real), element.imaginary};
}

template <typename T>
void narrow(const Number& number, T& element) {
  element = convert<T>(number.real);
}
void narrow(const Number& number, Bool& element) { element.byte = to_double(number.real) != 0; }
template <int Fraction>
void narrow(const Number& number, Small<Fraction>& element) {
  element = Small<Fraction>::nearest(to_double(number.real));
}
template <typename T>
void narrow(const Number& number, Complex<T>& element) {
  element = {convert<T>(number.real), static_cast<T>(number.imaginary)};
}

template <typename T>
constexpr Codec kCodec{[](const char* source, int64_t stride, int64_t count, Number* numbers) {
                         for (int64_t i = 0; i < count; ++i) {
                           T element;
                           std::memcpy(&element, source + i * stride, sizeof element);
                           numbers[i] = widen(element);
                         }
                       },
                       [](const Number* numbers, int64_t count, char* target, int64_t stride) {
                         for (int64_t i = 0; i < count; ++i) {
                           T element;
                           narrow(numbers[i], element);
                           std::memcpy(target + i * stride, &element, sizeof element);
                         }
                       }};

constexpr std::pair<DLDataType, Codec> kCodecs[] = {
    {{kDLFloat, 32, 1}, kCodec<float>},
    {{kDLFloat, 64, 1}, kCodec<double>},
    {{kDLInt, 64, 1}, kCodec<int64_t>},
    {{kDLInt, 32, 1}, kCodec<int32_t>},
    {{kDLInt, 16, 1}, kCodec<int16_t>},
    {{kDLInt, 8, 1}, kCodec<int8_t>},
    {{kDLUInt, 64, 1}, kCodec<uint64_t>},
    {{kDLUInt, 32, 1}, kCodec<uint32_t>},
    {{kDLUInt, 16, 1}, kCodec<uint16_t>},
    {{kDLUInt, 8, 1}, kCodec<uint8_t>},
    {{kDLBool, 8, 1}, kCodec<Bool>},
    {{kDLFloat, 16, 1}, kCodec<Small<10>>},
    {{kDLBfloat, 16, 1}, kCodec<Small<7>>},
    {{kDLComplex, 64, 1}, kCodec<Complex<float>>},
    {{kDLComplex, 128, 1}, kCodec<Complex<double>>},
};

/// The significant bits of a float dtype.
int precision(DLDataType dtype) {
  return dtype.code == kDLBfloat ? 8 : dtype.bits == 16 ? 11 : dtype.bits == 32 ? 24 : 53;
}

bool is_negative(const ferrule_value& value) {
  return value.tag == FERRULE_INT && value.as.integer < 0;
}

Fit fit_float(const ferrule_value& value, DLDataType dtype) {
  if (!is_integer(value) && value.tag != FERRULE_FLOAT) return Fit::kWrongType;
  const double size = std::fabs(to_double(value));
  if (std::isfinite(size) && size >= overflow_threshold(dtype)) return Fit::kOutOfRange;
  if (value.tag == FERRULE_FLOAT || size == 0) return Fit::kYes;
  const uint64_t bits = is_negative(value) ? -value.as.unsigned_integer : value.as.unsigned_integer;
  return bits >> __builtin_ctzll(bits) >> precision(dtype) ? Fit::kInexact : Fit::kYes;
}

}  // namespace

Codec codec_for(DLDataType dtype) {
  for (const auto& [known, codec] : kCodecs) {
    if (known == dtype) return codec;
  }
  fail(FERRULE_KIND_TYPE, {"elements of dtype ", dtype_name(dtype), " cannot be converted"});
}

IntegerRange integer_range(DLDataType dtype) {
  const uint64_t all = UINT64_MAX >> (64 - dtype.bits);
  if (dtype.code == kDLUInt) return {0, all};
  return {-static_cast<int64_t>(all >> 1) - 1, all >> 1};
}

double overflow_threshold(DLDataType dtype) {
  if (dtype.bits == 64) return INFINITY;
  return dtype.code == kDLBfloat ? 0x1.ffp127 : dtype.bits == 16 ? 0x1.ffep15 : 0x1.ffffffp127;
}

Fit fit(const ferrule_value& value, DLDataType dtype) {
  if (dtype.code == kDLBool) return value.tag == FERRULE_BOOL ? Fit::kYes : Fit::kWrongType;
  if (dtype.code != kDLInt && dtype.code != kDLUInt) return fit_float(value, dtype);
  if (!is_integer(value)) return Fit::kWrongType;
  const IntegerRange range = integer_range(dtype);
  const bool inside =
      is_negative(value) ? value.as.integer >= range.low : value.as.unsigned_integer <= range.high;
  return inside ? Fit::kYes : Fit::kOutOfRange;
}

bool convert_numbers(const char* source, DLDataType from, int64_t stride, int64_t count,
                     char* target, DLDataType to) {
  const auto size = static_cast<int64_t>(item_size(to));
  if (from == to && stride == size) {
    std::copy_n(source, count * size, target);
    return true;
  }
  const Codec reader = codec_for(from);
  const Codec writer = codec_for(to);
  constexpr int64_t kRun = 128;
  Number numbers[kRun];
  for (int64_t done = 0; done < count; done += kRun) {
    const int64_t run = std::min(kRun, count - done);
    reader.read(source + done * stride, stride, run, numbers);
    for (int64_t i = 0; i < run; ++i) {
      if (fit(numbers[i].real, to) != Fit::kYes) return false;
    }
    writer.write(numbers, run, target + done * size, size);
  }
  return true;
}

[[gnu::cold]] void fail_fit(Fit reason, const ferrule_value& value, DLDataType dtype) {
  const char* remark = reason == Fit::kOutOfRange ? ", which is out of range"
                       : reason == Fit::kInexact  ? ", which it cannot hold exactly"
                                                  : "";
  fail(reason == Fit::kWrongType ? FERRULE_KIND_TYPE : FERRULE_KIND_OVERFLOW,
       {"expected ", dtype_name(dtype), ", got ", describe(value), remark});
}

double to_double(const ferrule_value& value) { return convert<double>(value); }

}  // namespace ferrule::runtime
