#pragma once

namespace af::persistence {

/// `list`, `verify` and `export`, for a shell. Gives the exit code.
int run_tool(int argc, char** argv);

}  // namespace af::persistence
