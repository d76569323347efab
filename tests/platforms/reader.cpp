// A module that finds its own folder, and whose exceptions and thread-locals are its own.
#include <atomic>
#include <ferrule/ferrule.hpp>
#include <stdexcept>
#include <thread>

namespace fr = ferrule;

namespace {

std::atomic<int> destroyed{0};

struct Local {
  ~Local() { ++destroyed; }
  int caught = 0;
};

int use_threads(int count) {
  std::atomic<int> caught{0};
  for (int i = 0; i < count; ++i) {
    std::thread([&] {
      thread_local Local local;
      try {
        throw std::out_of_range("on a thread");
      } catch (const std::logic_error&) {
        caught += ++local.caught;
      }
    }).join();
  }
  return caught + destroyed;
}

}  // namespace

FERRULE_MODULE(reader, m) {
  m.def("find", [](const std::string& name) { return fr::resource(name); }, fr::arg("name"));
  m.def("use_threads", use_threads, fr::arg("count"));
}
