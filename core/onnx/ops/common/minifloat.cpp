#include "ops/common/minifloat.h"

namespace ferrule::onnx {
inline namespace common {
namespace {

struct Format {
  DType dtype;
  int mantissa_bits;
  int bias;
  unsigned sign;
  unsigned largest;   // The code of the largest finite number.
  unsigned infinity;  // The code of NaN, in a format that has no infinity.
  unsigned nan;       // It takes the place of the negative zero if it equals `sign`.
};

constexpr Format kFormats[] = {
    {DType::float16, 10, 15, 0x8000, 0x7bff, 0x7c00, 0x7e00},
    {DType::bfloat16, 7, 127, 0x8000, 0x7f7f, 0x7f80, 0x7fc0},
    {DType::float8_e4m3fn, 3, 7, 0x80, 0x7e, 0x7f, 0x7f},
    {DType::float8_e4m3fnuz, 3, 8, 0x80, 0x7f, 0x80, 0x80},
    {DType::float8_e5m2, 2, 15, 0x80, 0x7b, 0x7c, 0x7e},
    {DType::float8_e5m2fnuz, 2, 16, 0x80, 0x7f, 0x80, 0x80},
};

// float8_e8m0fnu is a bare exponent, with no sign and no zero.
constexpr int kExponentBias = 127;
constexpr int kExponentNan = 0xff;

const Format* format_of(DType dtype) {
  for (const Format& format : kFormats) {
    if (format.dtype == dtype) return &format;
  }
  return nullptr;
}

float decode(const Format& format, unsigned code) {
  const unsigned magnitude = code & ~format.sign;
  const float sign = code == magnitude ? 1 : -1;
  if (code == format.nan || magnitude == format.nan) return std::nanf("");
  if (magnitude > format.largest) {
    return sign * (magnitude == format.infinity ? HUGE_VALF : std::nanf(""));
  }
  // Subnormal numbers share the scale of the lowest exponent, and lack the leading 1.
  const unsigned binades = std::max(magnitude >> format.mantissa_bits, 1U) - 1;
  const auto units = static_cast<float>(magnitude - (binades << format.mantissa_bits));
  return sign *
         std::ldexp(units, static_cast<int>(binades) + 1 - format.bias - format.mantissa_bits);
}

unsigned encode(const Format& format, double value, const Narrowing& narrowing) {
  const unsigned sign = std::signbit(value) ? format.sign : 0;
  const bool unsigned_zero = format.nan == format.sign;
  if (std::isnan(value)) return sign | format.nan;
  bool saturate = narrowing.saturate && format.sign == 0x80;
  if (std::isinf(value)) {
    saturate = saturate && (narrowing.saturate_infinity || !unsigned_zero);
  } else {
    const int lowest = 1 - format.bias;
    const int exponent = value == 0 ? lowest : std::max(std::ilogb(value), lowest);
    const double units = std::rint(std::ldexp(std::abs(value), format.mantissa_bits - exponent));
    // A mantissa that rounds up to the next power of two carries into the exponent.
    const unsigned code = (static_cast<unsigned>(exponent - lowest) << format.mantissa_bits) +
                          static_cast<unsigned>(units);
    if (code == 0 && unsigned_zero) return 0;
    if (code <= format.largest) return sign | code;
  }
  return sign | (saturate ? format.largest : format.infinity);
}

int encode_exponent(double value, const Narrowing& narrowing) {
  const int overflow = narrowing.saturate ? kExponentNan - 1 : kExponentNan;
  if (std::isnan(value)) return kExponentNan;
  if (std::isinf(value)) return overflow;
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  const bool up = narrowing.rounding == Narrowing::Rounding::up
                      ? fraction > 0.5
                      : narrowing.rounding == Narrowing::Rounding::nearest && fraction >= 0.75;
  const int code = exponent - (up ? 0 : 1) + kExponentBias;
  if (value == 0 || code < 0) return narrowing.saturate ? 0 : kExponentNan;
  return code < kExponentNan ? code : overflow;
}

}  // namespace

Narrowing::Narrowing(const Node& node)
    : saturate(node.get_bool("saturate", true)),
      saturate_infinity(node.since(24)),
      rounding(static_cast<Rounding>(node.get_choice("round_mode", {"up", "down", "nearest"}))) {}

bool is_minifloat(DType dtype) {
  return dtype == DType::float8_e8m0fnu || format_of(dtype) != nullptr;
}

void decode_minifloats(DType dtype, const void* source, float* target, int64_t count) {
  const auto widen = [&](const auto* halves) {
    for (int64_t i = 0; i < count; ++i) target[i] = to_float(halves[i]);
  };
  if (dtype == DType::float16) return widen(static_cast<const Float16*>(source));
  if (dtype == DType::bfloat16) return widen(static_cast<const BFloat16*>(source));
  const auto* bytes = static_cast<const uint8_t*>(source);
  const Format* format = format_of(dtype);
  for (int64_t i = 0; i < count; ++i) {
    if (format != nullptr) {
      target[i] = decode(*format, bytes[i]);
    } else {
      target[i] =
          bytes[i] == kExponentNan ? std::nanf("") : std::ldexp(1.0F, bytes[i] - kExponentBias);
    }
  }
}

void encode_minifloats(DType dtype, const double* source, void* target, int64_t count,
                       const Narrowing& narrowing) {
  const Format* format = format_of(dtype);
  const bool two_bytes = size_of(dtype) == 2;
  for (int64_t i = 0; i < count; ++i) {
    const unsigned code = format != nullptr ? encode(*format, source[i], narrowing)
                                            : encode_exponent(source[i], narrowing);
    if (two_bytes) {
      static_cast<uint16_t*>(target)[i] = static_cast<uint16_t>(code);
    } else {
      static_cast<uint8_t*>(target)[i] = static_cast<uint8_t>(code);
    }
  }
}

}  // namespace common
}  // namespace ferrule::onnx
