af_part(base PRIVATE OpenSSL::Crypto)
target_precompile_headers(af_base PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <set> <string>
  <unordered_map> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp> <spdlog/spdlog.h>)
