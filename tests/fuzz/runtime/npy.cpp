// Fuzzes the .npy reader. Every element of an array that it accepts must be readable.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <ferrule/ferrule.hpp>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const int file = memfd_create("npy", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(file);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  for (const bool mapped : {false, true}) {
    auto array = ferrule::try_call(ferrule::NDArray::load, path, mapped);
    if (array) array.value().copy();
  }
  return 0;
}
