// Prints how often a model's custom operator runs, when its first run asks for a stop.
#include <ferrule/stop.h>

#include <cstdio>
#include <ferrule/ferrule.hpp>
#include <functional>
#include <map>
#include <string>

namespace fr = ferrule;

// The endless model, stopped by a host's poll, as Python stops it for Ctrl-C. There is no token.
static void stop_by_poll(const char* path) {
  std::int32_t (*poll)() = [] { return std::int32_t{1}; };
  fr::lookup_function("ferrule.poll_waits")(reinterpret_cast<std::uintptr_t>(poll));
  const fr::PackedFunc run = fr::load(path)["run"];
  for (const std::int64_t turns : {std::int64_t{3}, INT64_MAX}) {
    try {
      run(fr::Array<std::int64_t, 1>::adopt({turns}, {1}));
      std::printf("finished ");
    } catch (const fr::Error& error) {
      std::printf("%s ", std::string(error.kind()).c_str());
    }
  }
}

int main(int argc, char** argv) {
  if (argc == 3) return stop_by_poll(argv[1]), 0;
  ferrule_value token;
  if (ferrule_stop_create(&token) != FERRULE_OK) return 1;
  int ticks = 0;
  using Operator = std::function<fr::Value(fr::Value, fr::Value)>;
  const Operator tick = [&](const fr::Value& inputs, const fr::Value& /*attributes*/) {
    ++ticks;
    ferrule_stop_request(token.as.object);
    return inputs;
  };
  const std::map<std::string, Operator> operators = {{"local::Tick", tick}};
  const fr::PackedFunc run = fr::load(argv[1], fr::arg("operators") = operators)["run"];
  const auto x = fr::Array<float, 1>::adopt({1, 2, 3}, {3});

  ferrule_stop_swap(token.as.object);
  try {
    run(x);
  } catch (const fr::Error& error) {
    std::printf("%s after %d, ", std::string(error.kind()).c_str(), std::exchange(ticks, 0));
  }
  ferrule_stop_swap(nullptr);
  run(x);
  std::printf("then %d\n", ticks);
  ferrule_value_release(&token);
}
