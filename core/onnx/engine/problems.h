// What is wrong with a model, gathered so that one message can report all of it.
#pragma once

#include <vector>

#include "base/error.h"

namespace ferrule::onnx {

class Problems {
 public:
  /** Records an error, after `place` if that is not empty. A repeated message is recorded once. */
  void add(const std::string& place, const Error& error);

  bool empty() const { return errors_.empty(); }
  const Error& first() const { return errors_.front(); }
  /** Throws one error that lists them, if there are any. */
  void raise_if_any() const;

 private:
  std::vector<Error> errors_;
  bool has_more_ = false;
};

}  // namespace ferrule::onnx
