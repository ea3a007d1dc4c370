#include "client/dialer.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace af {

Options Options::from_environment() {
  Options options{.urls = split(net::url_from_environment(), ','), .token = environment("AF_TOKEN")};
  options.token_file = environment("AF_TOKEN_FILE");
  options.finds_local_token = true;
  options.ca_file = environment("AF_CA_FILE");
  return options;
}

namespace client {

constexpr Duration dial_patience = std::chrono::seconds(5);

Dialer::Dialer(net::EventLoop& loop, const Options& options)
    : loop_(loop),
      given_(options.urls.size()),
      token_(options.token),
      token_file_(options.token_file),
      finds_local_token_(options.finds_local_token),
      session_(random_hex(8)) {
  if (options.urls.empty()) throw Exception({Code::invalid, "The options name no address."});
  net::TlsPtr tls;
  for (const std::string& text : options.urls) {
    net::Url& url = urls_.emplace_back(net::parse_url(text).value());
    if (url.secure && !tls) tls = net::load_tls({.authority = options.ca_file}).value();
    if (url.secure) url.address.tls = tls;
    if (token_.empty()) token_ = url.token;
  }
}

void Dialer::learn(const std::vector<std::string>& members, const std::string& authority) {
  const net::Url current = urls_[next_];
  const auto tls = net::client_tls(authority);
  if (!tls) return;
  urls_.resize(given_);
  for (const std::string& member : members) {
    auto url = net::parse_url(member);
    // The token goes only to a node that proves to be of this cluster.
    if (!url || !url->secure || std::ranges::count(urls_, url->text, &net::Url::text) > 0) continue;
    urls_.emplace_back(std::move(*url)).address.tls = *tls;
  }
  next_ = std::ranges::find(urls_, current.text, &net::Url::text) - urls_.begin();
  if (next_ == urls_.size()) urls_.push_back(current);
}

void Dialer::dial(Done<net::StreamPtr, net::NotOpened> done) {
  done_ = std::move(done);
  failures_.clear();
  try_next();
}

std::string Dialer::token_file_for(const net::Url& url) {
  if (!token_file_.empty() || !finds_local_token_) return token_file_;
  // The other nodes of a cluster take the token of the one on this machine.
  if (std::string file = net::token_file_from_environment(url); !file.empty()) {
    found_token_file_ = std::move(file);
  }
  return found_token_file_;
}

void Dialer::try_next() {
  const auto finish = lifetime_.guard(
      [this, attempt = ++attempt_](net::Opened opened) { finish_attempt(attempt, std::move(opened)); });
  patience_ = loop_.after(dial_patience, [finish = finish]() mutable {
    finish(net::NotOpened{{Code::unavailable, "no answer"}});
  });
  net::connect(
      loop_, urls_[next_].address,
      lifetime_.guard([this, attempt = attempt_, finish = finish](Result<net::StreamPtr> stream) mutable {
        if (!stream) return finish(net::NotOpened{stream.error()});
        if (attempt != attempt_) return finish(std::move(*stream));
        const net::Url& url = urls_[next_];
        // Only now: an afd on this machine may have started, and written its token, after this program.
        const auto token = net::read_token(token_, token_file_for(url));
        if (!token) return finish(net::NotOpened{{Code::unauthenticated, token.error().message}});
        opening_ = *stream;
        net::open_websocket(loop_, opening_, net::to_text(url.address),
                            url.path + "/_/ws?session=" + session_, "Bearer " + *token, finish);
      }));
}

void Dialer::finish_attempt(std::uint64_t attempt, net::Opened opened) {
  if (attempt != attempt_) {
    if (opened) (*opened)->close();
    return;
  }
  ++attempt_;
  patience_ = nullptr;
  const net::StreamPtr stream = std::exchange(opening_, nullptr);
  if (opened) return std::exchange(done_, {})(std::move(opened));
  if (stream) stream->close();
  failures_.emplace_back(opened.error()).cause.message.insert(0, url() + ": ");
  pass_over();
  if (failures_.size() < urls_.size()) return try_next();
  std::vector<std::string> messages;
  messages.reserve(failures_.size());
  bool is_hopeless = true;
  bool is_declined = false;
  for (const net::NotOpened& failure : failures_) {
    messages.push_back(failure.cause.message);
    is_hopeless &= failure.cause.code == Code::unauthenticated;
    is_declined |= failure.is_declined;
  }
  const Code code = is_hopeless ? Code::unauthenticated : Code::unavailable;
  std::exchange(done_, {})(net::NotOpened{{code, join(messages, "; ")}, is_declined});
}

}  // namespace client
}  // namespace af
