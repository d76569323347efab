// Numbers of every dtype: reading them, writing them, and whether a value fits.
#pragma once

#include "base/dtype.h"
#include "value/value.h"

namespace ferrule::runtime {

/// Any element without loss: a bool, integer or float, and an imaginary part.
struct Number {
  ferrule_value real;
  double imaginary;
};

/// Reads and writes runs of one dtype's elements, at any alignment. Strides count bytes.
struct Codec {
  void (*read)(const char* source, int64_t stride, int64_t count, Number* numbers);
  /// Converts as a cast does.
  void (*write)(const Number* numbers, int64_t count, char* target, int64_t stride);
};

/// Fails for a dtype whose elements the runtime only carries.
Codec codec_for(DLDataType dtype);

/// The least and greatest value of an integer dtype.
struct IntegerRange {
  int64_t low;
  uint64_t high;
};
IntegerRange integer_range(DLDataType dtype);

/// The magnitude from which a finite number would round to a float dtype's infinity.
double overflow_threshold(DLDataType dtype);

/// The tag that a checked bool or integer of this dtype has.
constexpr int32_t delivered_tag(DLDataType dtype) {
  if (dtype.code == kDLBool) return FERRULE_BOOL;
  return dtype.code == kDLUInt && dtype.bits == 64 ? FERRULE_UINT : FERRULE_INT;
}

enum class Fit { kYes, kWrongType, kOutOfRange, kInexact };

/// Whether `value` can become a `dtype` with no change but a float's rounding.
Fit fit(const ferrule_value& value, DLDataType dtype);

/// Writes `count` real numbers densely in another dtype, unless one of them does not fit it.
bool convert_numbers(const char* source, DLDataType from, int64_t stride, int64_t count,
                     char* target, DLDataType to);

/// Fails with the reason that `fit` gave.
[[noreturn]] void fail_fit(Fit reason, const ferrule_value& value, DLDataType dtype);

/// An integer or a float as a double.
double to_double(const ferrule_value& value);

}  // namespace ferrule::runtime
