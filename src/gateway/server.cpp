#include "gateway/server.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace af::gateway {
namespace {

constexpr std::size_t small_read = 4 << 10;
constexpr std::size_t large_read = 64 << 10;
/// How long a refused upload is read and thrown away, so that its sender gets to see the refusal.
constexpr Duration linger = std::chrono::seconds(3);

}  // namespace

class Server::Answer final : public Exchange {
 public:
  explicit Answer(Connection& connection) : connection_(&connection) {}

  void reply(const Response& response) override;
  void stream(const Response& head, Source source, std::string_view heartbeat) override;
  void wake() override;
  net::StreamPtr take_stream() override;
  void hold(Handle handle) override {
    if (connection_ != nullptr) held_.push_back(std::move(handle));
  }

  bool is_waiting() const { return !held_.empty(); }
  void detach() {
    connection_ = nullptr;
    std::exchange(held_, {}).clear();
  }

 private:
  Connection* connection_;
  std::vector<Handle> held_;
};

class Server::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Server& server, net::StreamPtr stream)
      : server_(server),
        stream_(std::move(stream)),
        since_(server.now_),
        as_stranger_(server.strangers_.insert(server.strangers_.end(), this)) {}

  void read() {
    // Requests that are sent ahead wait in the kernel, not here.
    if (reading_ || peer_closed_ || phase_ == Phase::closed || phase_ == Phase::catching_up ||
        (phase_ != Phase::receiving && input_.size() >= large_read)) {
      return;
    }
    reading_ = true;
    stream_->read(block_,
                  [self = shared_from_this()](const Result<std::size_t>& size) { self->on_read(size); });
  }

  void respond(const Response& response) {
    if (phase_ != Phase::handling) return;
    if (response.status == 401 || response.status == 403) report(response);
    write_head(response, fmt::format("Content-Length: {}\r\n", response.body.size()));
    if (!head_only_) output_ += response.body;
    end_answer();
    flush();
  }

  void begin_stream(const Response& head, Source source, std::string_view heartbeat) {
    if (phase_ != Phase::handling) return;
    keep_alive_ = keep_alive_ && chunked_;
    write_head(head, chunked_ ? "Transfer-Encoding: chunked\r\nCache-Control: no-store\r\n" : "");
    if (head_only_) {
      end_answer();
    } else {
      phase_ = Phase::streaming;
      source_ = std::move(source);
      heartbeat_ = heartbeat;
      sends_events_ = head.content_type == "text/event-stream";
    }
    flush();
  }

  /// Not at once: all that becomes ready in this turn of the loop shares one write.
  void wake() {
    if (phase_ != Phase::streaming || writing_ || std::exchange(woken_, true)) return;
    server_.woken_.add([self = shared_from_this()] {
      self->woken_ = false;
      self->flush();
    });
  }

  void check_time() {
    const Duration waited = server_.now_ - since_;
    const ServerLimits& limits = server_.limits_;
    // Its wait may have begun after the dismissal.
    close_if_dismissed();
    if (phase_ == Phase::receiving && answer_ &&
        server_.now_ - admitted_at_ >
            limits.patience + std::chrono::seconds(parser_.message().body.size() / limits.slowest_body)) {
      refuse(problem(408, "timeout", {Code::unavailable, "The body comes too slowly."}));
    } else if (phase_ == Phase::handling && peer_closed_ && answer_->is_waiting() && waited > linger) {
      close();
    } else if (phase_ == Phase::streaming && !writing_) {
      if (waited < limits.heartbeat) return;
      add_chunk(heartbeat_);
      flush();
    } else if (phase_ != Phase::handling) {
      const bool idle = phase_ == Phase::receiving && served_ && !parser_.has_begun();
      if (waited > (phase_ == Phase::lingering ? linger : idle ? limits.idle : limits.patience)) close();
    }
  }

  void close() {
    if (phase_ == Phase::closed) return;
    const auto self = shared_from_this();
    end_answer();
    phase_ = Phase::closed;
    if (stream_) stream_->close();
    stop_being_stranger();
    server_.connections_.erase(self);
  }

  net::StreamPtr hand_over() {
    if (reading_ || writing_ || !input_.empty()) return nullptr;
    const net::StreamPtr stream = std::move(stream_);
    close();
    return {stream.get(), [stream, counted = server_.handed_over_](net::Stream*) {}};
  }

  void close_if_dismissed() {
    if (!answer_ || !answer_->caller || !answer_->caller->is_dismissed) return;
    if (phase_ == Phase::receiving) {
      refuse(problem({Code::unauthenticated, "The token was revoked, or its rights have changed."}));
    } else if (phase_ == Phase::streaming || answer_->is_waiting()) {
      close();
    }
  }

  bool sends_events() const { return phase_ == Phase::streaming && sends_events_; }

  void refuse(const Response& refusal) {
    keep_alive_ = keep_alive_ && parser_.is_done();
    phase_ = Phase::handling;
    respond(refusal);
  }

 private:
  enum class Phase { receiving, catching_up, handling, streaming, finishing, lingering, closed };

  void stop_being_stranger() {
    if (as_stranger_) server_.strangers_.erase(*std::exchange(as_stranger_, std::nullopt));
  }

  void report(const Response& refusal) const {
    if (!server_.on_refusal_ || !answer_) return;
    // Without the query, where someone may have put a token by mistake, and without a code that stands for
    // one.
    std::string target = answer_->request.target;
    constexpr std::string_view before_code = "/sign-in/";
    if (const std::size_t at = lower(target).find(before_code); at != std::string::npos) {
      target.resize(at + before_code.size());
    }
    server_.on_refusal_({answer_->caller ? answer_->caller->principal.name : "", stream_->peer(),
                         answer_->request.method + " " + target.substr(0, target.find('?')),
                         text_of(dig(json_of(refusal.body), "detail"))});
  }

  void on_read(const Result<std::size_t>& size) {
    reading_ = false;
    if (phase_ == Phase::closed) return;
    if (!size) return close();
    if (*size == 0) {
      // A client may close its half and still want the answer. One that has gone looks the same, so what
      // could go on for long ends soon after.
      peer_closed_ = true;
      since_ = server_.now_;
      if (phase_ == Phase::receiving || phase_ == Phase::lingering || !heartbeat_.empty()) close();
      return;
    }
    if (phase_ != Phase::lingering) input_.append(block_.data(), *size);
    if (*size == block_.size()) block_.resize(large_read);
    if (phase_ == Phase::receiving) parse();
    read();
  }

  void parse() {
    if (!parser_.has_begun() || parser_.has_header()) since_ = server_.now_;
    Result<> fed = parser_.feed(input_);
    if (fed && parser_.has_header() && !answer_ && !admit()) return;
    if (fed) fed = parser_.feed(input_);
    if (!fed) return refuse(problem(fed.error()));
    if (parser_.message().body.size() > server_.limits_.body_bytes) return refuse(too_large());
    if (charge_) charge_->set(Charge::connection_bytes + parser_.message().body.capacity());
    if (parser_.is_done()) return handle();
    if (const auto within = charge_ ? answer_->caller->check_budget() : Result<>{}; !within) {
      refuse(problem(within.error()));
    }
  }

  Response too_large() const {
    return problem(
        {Code::too_large, fmt::format("A request may have up to {} bytes.", server_.limits_.body_bytes)});
  }

  /// Decides on the header alone, so that nobody without a token gets a body into memory.
  bool admit() {
    ++server_.requests_;
    answer_ = std::make_shared<Answer>(*this);
    answer_->request = std::move(parser_.message());
    parser_.message().body.clear();
    chunked_ = !parser_.is_http_1_0();
    keep_alive_ = parser_.keep_alive();
    head_only_ = answer_->request.method == "HEAD";
    const auto admitted = server_.router_.admit(*answer_);
    if (!server_.router_.must_catch_up(*answer_, admitted)) return take(admitted);
    phase_ = Phase::catching_up;
    server_.router_.catch_up([self = shared_from_this()](const Result<>& caught_up) {
      if (self->phase_ != Phase::catching_up) return;
      self->phase_ = Phase::receiving;
      if (self->take(caught_up ? self->server_.router_.admit(*self->answer_) : problem(caught_up.error()))) {
        self->parse();
      }
      self->read();
    });
    return false;
  }

  bool take(const Router::Admission& admitted) {
    admitted_at_ = server_.now_;
    if (answer_->caller) {
      stop_being_stranger();
      charge_.emplace(answer_->caller, Charge::connection_bytes);
    }
    if (!admitted || parser_.content_length().value_or(0) > server_.limits_.body_bytes) {
      refuse(admitted ? too_large() : admitted.error());
      return false;
    }
    if (answer_->client == nullptr && !parser_.is_done()) {
      refuse(problem({Code::invalid, "This path takes no body."}));
      return false;
    }
    handler_ = &(*admitted)->handler;
    if (!parser_.is_done() && equal_ignoring_case(answer_->request.header("Expect"), "100-continue")) {
      output_ += "HTTP/1.1 100 Continue\r\n\r\n";
      flush();
    }
    return true;
  }

  void handle() {
    phase_ = Phase::handling;
    const ExchangePtr exchange = answer_;
    exchange->request.body = std::move(parser_.message().body);
    run_handler(exchange, *handler_);
  }

  void write_head(const Response& response, std::string_view framing) {
    fmt::format_to(std::back_inserter(output_),
                   "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\n{}",
                   response.status, net::reason_phrase(response.status), response.content_type, framing);
    for (const auto& [name, value] : response.headers) {
      output_.append(name).append(": ").append(value).append("\r\n");
    }
    output_ += !keep_alive_ ? "Connection: close\r\n\r\n"
               : chunked_   ? "\r\n"
                            : "Connection: keep-alive\r\n\r\n";
  }

  void add_chunk(std::string_view bytes) {
    if (bytes.empty()) return;
    if (chunked_) output_ += fmt::format("{:x}\r\n", bytes.size());
    output_.append(bytes).append(chunked_ ? "\r\n" : "");
  }

  void end_answer() {
    phase_ = Phase::finishing;
    source_ = nullptr;
    heartbeat_ = {};
    charge_.reset();
    std::string().swap(parser_.message().body);
    if (answer_) std::exchange(answer_, nullptr)->detach();
  }

  void pull() {
    std::string part;
    const bool more = source_(part);
    add_chunk(part);
    if (more) return;
    if (chunked_) output_ += "0\r\n\r\n";
    end_answer();
  }

  void flush() {
    if (writing_ || phase_ == Phase::closed) return;
    if (phase_ == Phase::streaming) pull();
    if (charge_ && phase_ == Phase::streaming) charge_->set(Charge::connection_bytes + output_.size());
    if (output_.empty()) {
      if (phase_ == Phase::finishing) next_request();
      return;
    }
    writing_ = true;
    std::swap(output_, in_flight_);
    write_from(0);
  }

  /// In slices, so that a slow reader that keeps taking bytes is told from one that has stalled.
  void write_from(std::size_t offset) {
    since_ = server_.now_;
    const std::string_view slice = std::string_view(in_flight_).substr(offset, 4 * large_read);
    stream_->write(slice, [self = shared_from_this(), end = offset + slice.size()](const Result<>& written) {
      if (!written || self->phase_ == Phase::closed) return self->close();
      if (end < self->in_flight_.size()) return self->write_from(end);
      self->writing_ = false;
      self->in_flight_.clear();
      if (self->in_flight_.capacity() > large_read) self->in_flight_.shrink_to_fit();
      self->flush();
    });
  }

  void next_request() {
    served_ = true;
    if (keep_alive_) {
      phase_ = Phase::receiving;
      keep_alive_ = head_only_ = false;
      parser_.reset();
      parse();
    } else {
      phase_ = Phase::lingering;
      input_.clear();
      stream_->finish_writing();
    }
    if (peer_closed_ && (phase_ == Phase::receiving || phase_ == Phase::lingering)) close();
    read();
  }

  Server& server_;
  net::StreamPtr stream_;
  net::HttpParser parser_{net::HttpParser::Side::request};
  Phase phase_ = Phase::receiving;
  /// When the wait for the client last began anew.
  Instant since_;
  Instant admitted_at_;
  std::optional<std::list<Connection*>::iterator> as_stranger_;
  std::optional<Charge> charge_;
  std::vector<char> block_ = std::vector<char>(small_read);
  std::string input_;
  std::string output_;
  std::string in_flight_;
  bool reading_ = false;
  bool writing_ = false;
  bool woken_ = false;
  bool peer_closed_ = false;
  bool served_ = false;

  std::shared_ptr<Answer> answer_;
  const Handler* handler_ = nullptr;
  bool keep_alive_ = false;
  bool chunked_ = true;
  bool head_only_ = false;
  bool sends_events_ = false;
  Source source_;
  std::string_view heartbeat_;
};

void Server::Answer::reply(const Response& response) {
  if (connection_ != nullptr) connection_->respond(response);
}

void Server::Answer::stream(const Response& head, Source source, std::string_view heartbeat) {
  if (connection_ != nullptr) connection_->begin_stream(head, std::move(source), heartbeat);
}

net::StreamPtr Server::Answer::take_stream() {
  return connection_ != nullptr ? connection_->hand_over() : nullptr;
}

void Server::Answer::wake() {
  if (connection_ != nullptr) connection_->wake();
}

Server::Server(Loop& loop, const Router& router, ServerLimits limits, OnRefusal on_refusal)
    : loop_(loop), router_(router), limits_(limits), on_refusal_(std::move(on_refusal)) {
  tick();
}

Server::~Server() {
  while (!connections_.empty()) (*connections_.begin())->close();
}

void Server::serve(net::StreamPtr stream) {
  if (connections_.size() + static_cast<std::size_t>(handed_over_.use_count() - 1) >= limits_.connections) {
    if (strangers_.empty()) return;
    strangers_.front()->close();
  }
  const auto connection = std::make_shared<Connection>(*this, std::move(stream));
  connections_.insert(connection);
  connection->read();
}

void Server::close_dismissed() {
  for (const auto& connection : std::vector(connections_.begin(), connections_.end())) {
    connection->close_if_dismissed();
  }
}

void Server::close_event_streams() {
  for (const auto& connection : std::vector(connections_.begin(), connections_.end())) {
    if (connection->sends_events()) connection->close();
  }
}

void Server::tick() {
  now_ = loop_.instant();
  for (const auto& connection : std::vector(connections_.begin(), connections_.end())) {
    connection->check_time();
  }
  ticker_ =
      loop_.after(std::min<Duration>(std::chrono::seconds(1), limits_.patience / 4), [this] { tick(); });
}

}  // namespace af::gateway
