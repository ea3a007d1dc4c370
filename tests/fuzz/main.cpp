#include "fuzz/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  af::fuzz::AF_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
