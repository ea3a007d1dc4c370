#pragma once

#include <string>

#include "net/stream.hpp"

// How afctl and the library find afd.
namespace af::net {

struct Url {
  bool secure = false;
  Address address;
  /// Empty, or what a proxy needs in front of each path.
  std::string path;
  /// The password, if the URL has one.
  std::string token;
  /// Without the login.
  std::string text;
};
Result<Url> parse_url(std::string_view text);

/// `AF_URL`, or the address of an afd on this machine.
std::string url_from_environment();
/// `AF_TOKEN_FILE`; or the admin's of the afd at `url`, if that runs on this machine; or nothing.
std::string token_file_from_environment(const Url& url);
/// `token`, or else what `file` holds, as a header can take it.
Result<std::string> read_token(std::string token, const std::string& file);

}  // namespace af::net
