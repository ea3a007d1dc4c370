af_part(base PRIVATE OpenSSL::Crypto)
target_precompile_headers(af_base PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <set> <string>
  <unordered_map> <variant> <vector> <absl/container/btree_set.h> <fmt/format.h> <nlohmann/json.hpp> <spdlog/spdlog.h>)
# Only the library: simdjson's definitions would get into the precompiled header that other parts share.
target_link_libraries(af_base INTERFACE $<LINK_ONLY:simdjson::simdjson>)
set_source_files_properties(quick_json.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS $<TARGET_PROPERTY:simdjson::simdjson,INTERFACE_COMPILE_DEFINITIONS>)
