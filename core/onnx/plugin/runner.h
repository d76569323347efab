// A model with its inputs and output buffers bound, for running again and again.
#pragma once

#include "plugin/model.h"

namespace ferrule::onnx {

class Runner {
 public:
  /** Keeps the model's module alive. */
  explicit Runner(const ferrule_value& module);

  /** A key is an index or a name. Each function fails if another thread is in any of them. */
  void set_input(const ferrule_value& key, const ferrule_value& value);
  void set_output(const ferrule_value& key, const ferrule_value& buffer);
  void run();
  Owned output(const ferrule_value& key);
  Owned results();

  /** Runs a model `repeat` times after a warm-up, and gives the mean seconds of each step. */
  static std::vector<double> profile(const ferrule_value& module, Arguments inputs, int repeat);

 private:
  static Owned run_checked(void* runner, Arguments arguments);
  void require_results() const;
  void check_overlaps() const;

  Owned module_;
  const Model& model_;
  Session session_;
  /** Functions with the signature of the whole run and of each input, so the runtime checks them.
   */
  Owned checked_run_;
  std::vector<Owned> input_checks_;
  std::vector<Owned> inputs_;
  std::vector<ferrule_value> arguments_;
  std::vector<Owned> buffers_;
  double* seconds_ = nullptr;
  bool rebound_ = true;
  bool has_results_ = false;
  std::atomic<bool> busy_ = false;
};

}  // namespace ferrule::onnx
