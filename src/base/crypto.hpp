#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace af {

/// 64 bits of SHA-256, in hex: a name for content that is the same in every release.
std::string fingerprint(std::string_view data);
/// SHA-256 in hex.
std::string digest_of(std::string_view data);
/// HMAC-SHA-256 in hex. Without the key, guesses at `data` cannot be checked against it.
std::string keyed_fingerprint(std::string_view key, std::string_view data);
std::string random_hex(std::size_t bytes);
/// Takes the same time wherever the two differ.
bool equal_secrets(std::string_view a, std::string_view b);

std::string base64_encode(std::string_view data);
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace af
