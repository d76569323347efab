// Fuzzes the reader of serialised values. What it accepts must serialise again.
#include <ferrule/ferrule.hpp>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  auto value = ferrule::try_call([&] { return ferrule::deserialize(ferrule::Bytes(data, size)); });
  if (value) ferrule::serialize(value.value());
  return 0;
}
