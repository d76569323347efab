// The differential fuzzer of the check, on seeded input.
#include <random>

#include "suite.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

// The fuzzer aborts at a difference.
TEST_F(Suite, plan_agrees_with_checker) {
  std::mt19937 random(1);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  std::uint32_t input[256];
  for (int round = 0; round < 10000; ++round) {
    std::generate(std::begin(input), std::end(input), std::ref(random));
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input), sizeof input);
  }
}
