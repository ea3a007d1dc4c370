#include "net/http_parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <variant>

#include "base/text.hpp"

namespace af::net {
namespace {

namespace http = boost::beast::http;
using Text = boost::beast::string_view;
using Failure = boost::beast::error_code;

constexpr std::uint32_t longest_header = 32 << 10;

template <bool IsRequest>
struct Collector final : http::basic_parser<IsRequest> {
  Collector() {
    this->header_limit(longest_header);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  void on_request_impl(http::verb, Text method, Text target, int http_version, Failure&) override {
    message.method = method.to_string();
    message.target = target.to_string();
    message.headers.reserve(8);
    version = http_version;
  }
  void on_response_impl(int status, Text, int http_version, Failure&) override {
    message.status = status;
    version = http_version;
  }
  void on_field_impl(http::field, Text name, Text value, Failure&) override {
    if (!this->is_header_done()) message.headers.emplace_back(name.to_string(), value.to_string());
  }
  std::size_t on_body_impl(Text bytes, Failure&) override {
    message.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, Failure& failure) override {
    return on_body_impl(bytes, failure);
  }
  void on_header_impl(Failure&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Failure&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Failure&) override {}
  void on_finish_impl(Failure&) override {}

  HttpMessage message;
  int version = 0;
};

Result<> outcome_of(const Failure& failure) {
  if (!failure || failure == http::error::need_more) return {};
  return Error{failure == http::error::header_limit ? Code::too_large : Code::invalid,
               "Bad HTTP: " + failure.message() + "."};
}

}  // namespace

std::string_view HttpMessage::header(std::string_view name) const {
  for (const auto& [own_name, value] : headers) {
    if (equal_ignoring_case(own_name, name)) return value;
  }
  return {};
}

std::string_view reason_phrase(int status) {
  const Text phrase = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)));
  return {phrase.data(), phrase.size()};
}

struct HttpParser::Sides {
  std::variant<Collector<true>, Collector<false>> parser;

  template <class Visitor>
  decltype(auto) with(Visitor visitor) {
    return std::visit(visitor, parser);
  }
};

HttpParser::HttpParser(Side side) : sides_(std::make_unique<Sides>()) {
  if (side == Side::response) sides_->parser.emplace<1>();
}

HttpParser::~HttpParser() = default;

Result<> HttpParser::feed(std::string& input) {
  return sides_->with([&](auto& parser) -> Result<> {
    if (input.empty() || parser.is_done()) return {};
    Failure failure;
    parser.eager(parser.is_header_done());
    input.erase(0, parser.put(boost::asio::const_buffer(input.data(), input.size()), failure));
    // Beast sets no limit on a chunk's header or on trailers.
    if (failure == http::error::need_more && input.size() > longest_header) {
      failure = http::error::header_limit;
    }
    return outcome_of(failure);
  });
}

Result<> HttpParser::feed_end() {
  return sides_->with([](auto& parser) {
    Failure failure = http::error::end_of_stream;
    if (parser.got_some()) parser.put_eof(failure);
    return outcome_of(failure);
  });
}

void HttpParser::reset() {
  if (sides_->parser.index() == 0) {
    sides_->parser.emplace<0>();
  } else {
    sides_->parser.emplace<1>();
  }
}

HttpMessage& HttpParser::message() {
  return sides_->with([](auto& parser) -> HttpMessage& { return parser.message; });
}

bool HttpParser::has_begun() const {
  return sides_->with([](auto& parser) { return parser.got_some(); });
}

bool HttpParser::has_header() const {
  return sides_->with([](auto& parser) { return parser.is_header_done(); });
}

bool HttpParser::is_done() const {
  return sides_->with([](auto& parser) { return parser.is_done(); });
}

bool HttpParser::keep_alive() const {
  return sides_->with([](auto& parser) { return parser.keep_alive(); });
}

bool HttpParser::is_http_1_0() const {
  return sides_->with([](auto& parser) { return parser.version < 11; });
}

std::optional<std::uint64_t> HttpParser::content_length() const {
  const auto length = sides_->with([](auto& parser) { return parser.content_length(); });
  return length ? std::optional(*length) : std::nullopt;
}

}  // namespace af::net
