#include "engine/problems.h"

namespace ferrule::onnx {

void Problems::add(const std::string& place, const Error& error) {
  constexpr size_t kMost = 256;
  for (const Error& known : errors_) {
    if (known.message.ends_with(error.message)) return;
  }
  if (errors_.size() == kMost) {
    has_more_ = true;
  } else {
    errors_.emplace_back(error.kind, text(place, place.empty() ? "" : ": ", error.message));
  }
}

void Problems::raise_if_any() const {
  if (errors_.empty()) return;
  if (errors_.size() == 1) throw Error(first());
  std::string list = text(has_more_ ? "over " : "", errors_.size(), " problems:");
  for (const Error& error : errors_) list += text("\n  ", error.message);
  throw Error(first().kind, list);
}

}  // namespace ferrule::onnx
