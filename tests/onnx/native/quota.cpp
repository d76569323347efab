// Prints the processor quota that the plug-in finds under a mock root, or 0.
#include <cstdio>

#include "platform/platform.h"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const int64_t quota = ferrule::onnx::platform::processor_quota(arguments[1]).value_or(0);
  std::printf("%lld\n", static_cast<long long>(quota));
}
