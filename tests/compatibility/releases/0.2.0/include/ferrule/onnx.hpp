// What a service asks of an ONNX model, from C++. A model itself is an ordinary Module.
#pragma once

#include <ferrule/onnx.h>

#include <ferrule/ferrule.hpp>
#include <map>
#include <string>
#include <vector>

namespace ferrule::onnx {

/// One node of a profile.
struct Timing {
  /// Its name.
  std::string node;
  /// Its operator, after optimisation.
  std::string op;
  /// Its mean time in a run.
  double seconds;
};

/// All that a model's file says of it: its properties, producer, version and docs. Throws Error.
inline std::map<std::string, std::string> metadata(const Module& model) {
  return detail::checked(ferrule_onnx_metadata, model.handle())
      .as<std::map<std::string, std::string>>();
}

/// A model that shares the weights of `model`, and computes only those outputs. Throws Error.
inline Module select(const Module& model, const std::vector<std::string>& outputs) {
  return Module(detail::checked(ferrule_onnx_select, model.handle(), Value::of(outputs).handle()));
}

/// Times each node over `repeat` runs after a warm-up, in running order. Throws Error.
inline std::vector<Timing> profile(const Module& model, const std::map<std::string, Value>& inputs,
                                   std::int32_t repeat = 1) {
  const Value nodes =
      detail::checked(ferrule_onnx_profile, model.handle(), Value::of(inputs).handle(), repeat);
  std::vector<Timing> timings(ferrule_onnx_count(nodes.handle()));
  for (std::size_t i = 0; i < timings.size(); ++i) {
    const auto field = [&](std::size_t at) { return *ferrule_onnx_field(nodes.handle(), i, at); };
    timings[i] = {std::string(detail::contents(field(FERRULE_ONNX_NODE))),
                  std::string(detail::contents(field(FERRULE_ONNX_OPERATOR))),
                  field(FERRULE_ONNX_SECONDS).as.real};
  }
  return timings;
}

}  // namespace ferrule::onnx
