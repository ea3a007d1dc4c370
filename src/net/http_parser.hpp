#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "af/result.hpp"

namespace af::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// A request or a response.
struct HttpMessage {
  std::string method;
  std::string target;
  int status = 0;
  Headers headers;
  std::string body;

  /// Empty if there is none. The name is in any letter case.
  std::string_view header(std::string_view name) const;
};

std::string_view reason_phrase(int status);

/// Beast's parser, for one message after another. Beast's headers stay in http_parser.cpp.
class HttpParser {
 public:
  enum class Side { request, response };
  explicit HttpParser(Side side);
  ~HttpParser();

  /// Takes from the front of `input` what it can use. It stops after the header, and after the message.
  Result<> feed(std::string& input);
  /// Says that the peer has closed, which ends a body of no stated length.
  Result<> feed_end();
  /// Readies it for the next message.
  void reset();

  /// The body grows as it arrives, and may be taken away meanwhile.
  HttpMessage& message();
  bool has_begun() const;
  bool has_header() const;
  bool is_done() const;
  // These need the header.
  bool keep_alive() const;
  bool is_http_1_0() const;
  std::optional<std::uint64_t> content_length() const;

 private:
  struct Sides;
  std::unique_ptr<Sides> sides_;
};

}  // namespace af::net
