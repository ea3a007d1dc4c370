#include <cstdio>
#include <cstdlib>

#include "afctl/command_line.hpp"

int main(int argc, char** argv) {
  const int code = af::afctl::run(argc, argv);
  const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  // A plain return would wait for cpprestsdk's threads, which may be inside a stream that was left.
  std::quick_exit(code == 0 && !is_written ? 1 : code);
}
