// Any bytes are either read as a graph or refused.
#include "loader/reader.h"

using namespace ferrule::onnx;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Source source = Source::from_bytes({reinterpret_cast<const char*>(data), size}, std::nullopt);
  Problems problems;
  try {
    read_model(source, [](Node&) { return false; }, problems).graph.tidy();
  } catch (const Damaged&) {
    return 0;
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
