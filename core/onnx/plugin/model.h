// A loaded model, and the state with which one thread runs it.
#pragma once

#include <atomic>

#include "engine/program.h"
#include "loader/reader.h"
#include "plugin/ffi.h"

namespace ferrule::onnx {

/** The options of `load`. */
struct Options {
  int threads = 0;
  bool optimize = true;
  bool zipmap = true;
  bool overridable = false;
  bool strict_shapes = true;
  /** The only outputs to keep, or none for all. */
  std::vector<std::string> outputs;
};

class Session;

/** A model that is ready to run. Any number of threads may run it at once. */
class Model {
 public:
  /**
   * Loads a model as a module. `origin` is how errors name it. `operators` are the custom ones:
   * name, function, name, function.
   */
  static Owned load(Source source, std::string_view name, std::string_view origin,
                    const Options& options, Arguments operators);
  /** The model behind a module, which must have come from this plug-in. */
  static Model& of(const ferrule_value& module);
  /** The lines of a Kconfig file that a model needs. */
  static std::vector<std::string> needs(Source source, std::string_view origin);

  /** A module with only some of the outputs of `module`, whose weights it shares. */
  static Owned select(const ferrule_value& module, std::vector<std::string> names);

  ~Model();

  /** Runs with checked inputs, and gives the results by name. */
  Owned run(Arguments arguments);

  std::shared_ptr<Source> source;
  std::shared_ptr<const Metadata> metadata;
  std::string name;
  Options options;
  /** One of the custom operators that it uses, or empty. */
  std::string custom_operator;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Program program;
  int threads = 1;

 private:
  static Owned as_module(std::unique_ptr<Model> model);
  std::unique_ptr<Session> take_session();
  void give_back(std::unique_ptr<Session> session);

  /** The module that a selection was made from. */
  Owned whole_;
  /** Weighs what the load left in memory. Each session weighs itself. */
  Owned ballast_;
  /** Sessions that wait for a run. There is no lock, which a fork could leave held. */
  std::atomic<Session*> idle_[kMaxThreads] = {};
};

/** The position of the earliest port with that name. `side` is "input" or "output". */
int index_of(const std::vector<Port>& ports, std::string_view name, const char* side);

/** All that a run changes. It is reused, so that a warm run allocates only its results. */
class Session final : private ResultSink {
 public:
  explicit Session(const Model& model);

  /**
   * Runs with checked inputs. `buffers` is empty, or has for each output an array to write it to,
   * or none. `seconds`, if given, gains each step's time.
   */
  void run(Arguments arguments, std::span<const Owned> buffers = {}, double* seconds = nullptr);

  /** The outputs of the last run. */
  const Owned& output(int index) const { return outputs_[index]; }
  Owned results();
  void drop_outputs();

 private:
  void* place(int index, DType dtype, const Dims& shape) override;
  void require_fit(int index, DType dtype, const Dims& shape) const;
  void finish_output(int index);
  void weigh();

  const Model& model_;
  Workspace workspace_;
  Frame frame_;
  Owned ballast_;
  std::span<const Owned> buffers_;
  std::vector<Owned> outputs_;
  std::vector<Owned> replaced_;
  /** The outputs whose names do not repeat an earlier one, and those names. */
  std::vector<int> distinct_;
  std::vector<Owned> names_;
  std::vector<ferrule_value> items_;
};

}  // namespace ferrule::onnx
