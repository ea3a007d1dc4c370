#include "net/http_client.hpp"

#include <fmt/format.h>

#include <array>

#include "base/units.hpp"

namespace af::net {
namespace {

constexpr std::size_t most_idle_streams = 16;
using IdleStreams = std::vector<StreamPtr>;

std::string serialise(const HttpMessage& request, const Address& address) {
  std::string text = fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\n", request.method, request.target,
                                 address.path.empty() ? to_text(address) : "localhost");
  for (const auto& [name, value] : request.headers) text += fmt::format("{}: {}\r\n", name, value);
  if (request.method != "GET") text += fmt::format("Content-Length: {}\r\n", request.body.size());
  return text.append("\r\n").append(request.body);
}

class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(HttpCall call, Done<HttpMessage> done, const Address& address, std::shared_ptr<IdleStreams> idle)
      : output_(serialise(call.request, address)),
        on_data_(std::move(call.on_data)),
        done_(std::move(done)),
        idle_(std::move(idle)) {}

  void start(EventLoop& loop, const Address& address, Duration timeout) {
    timer_ = loop.after(timeout, [self = shared_from_this(), timeout] {
      self->fail("no answer within " + format_duration(timeout));
    });
    while (!idle_->empty()) {
      const StreamPtr stream = std::move(idle_->back());
      idle_->pop_back();
      if (stream->is_quiet()) return send(stream);
    }
    connect(loop, address, [self = shared_from_this()](const Result<StreamPtr>& stream) {
      stream ? self->send(*stream) : self->fail(stream.error().message);
    });
  }

  void cancel() {
    done_ = nullptr;
    timer_ = nullptr;
    if (stream_) stream_->close();
  }

 private:
  void send(StreamPtr stream) {
    if (!done_) return;
    stream_ = std::move(stream);
    // A server may answer and close before it has read everything, so its answer is tried in any case.
    stream_->write(output_, [self = shared_from_this()](const Result<>&) { self->receive(); });
  }

  void receive() {
    if (!done_) return;
    stream_->read(block_, [self = shared_from_this()](const Result<std::size_t>& size) {
      size ? self->take(*size) : self->fail(size.error().message);
    });
  }

  void take(std::size_t size) {
    if (!done_) return;
    input_.append(block_.data(), size);
    Result<> fed = size == 0 ? parser_.feed_end() : parser_.feed(input_);
    if (fed) fed = parser_.feed(input_);
    if (!fed) return fail(size == 0 ? "the connection was closed" : fed.error().message);
    if (on_data_ && parser_.has_header() && parser_.message().status == 200) {
      if (std::exchange(timer_, nullptr)) on_data_({});
      const std::string bytes = std::exchange(parser_.message().body, {});
      if (done_ && !bytes.empty()) on_data_(bytes);
    }
    if (!parser_.is_done()) return receive();
    if (done_ && parser_.keep_alive() && idle_->size() < most_idle_streams) {
      idle_->push_back(std::exchange(stream_, nullptr));
    }
    finish(std::move(parser_.message()));
  }

  void fail(const std::string& why) { finish(Error{stream_ ? Code::in_doubt : Code::unavailable, why}); }

  void finish(Result<HttpMessage> result) {
    const Done<HttpMessage> done = std::move(done_);
    cancel();
    if (done) done(std::move(result));
  }

  std::string output_;
  std::function<void(std::string_view)> on_data_;
  /// Null once the call has ended.
  Done<HttpMessage> done_;
  std::shared_ptr<IdleStreams> idle_;
  StreamPtr stream_;
  Handle timer_;
  HttpParser parser_{HttpParser::Side::response};
  std::string input_;
  std::array<char, 32 << 10> block_{};
};

class HttpClient final : public Http {
 public:
  HttpClient(EventLoop& loop, Address address) : loop_(loop), address_(std::move(address)) {}

  Handle send(HttpCall call, Done<HttpMessage> done) override {
    const Duration timeout = call.timeout;
    const auto running = std::make_shared<Call>(std::move(call), std::move(done), address_, idle_);
    running->start(loop_, address_, timeout);
    return on_release([held = std::weak_ptr(running)] {
      if (const auto unfinished = held.lock()) unfinished->cancel();
    });
  }

 private:
  EventLoop& loop_;
  Address address_;
  std::shared_ptr<IdleStreams> idle_ = std::make_shared<IdleStreams>();
};

}  // namespace

std::unique_ptr<Http> make_http_client(EventLoop& loop, Address address) {
  return std::make_unique<HttpClient>(loop, std::move(address));
}

}  // namespace af::net
