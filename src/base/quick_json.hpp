#pragma once

#include <optional>
#include <string_view>

#include "base/json.hpp"

// simdjson reads ordinary JSON many times faster than nlohmann/json, but cannot say where a fault is, and
// takes no integer beyond 64 bits. So it only ever says yes: the rest is for json.cpp to judge.
namespace af {

bool is_ordinary_json(std::string_view text);
/// Nothing also if a key stands twice in one object.
std::optional<Json> read_ordinary_json(std::string_view text);

}  // namespace af
