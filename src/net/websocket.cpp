#include "net/websocket.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;
using boost::system::error_code;

/// A ping goes out after half of this.
constexpr auto longest_silence = std::chrono::seconds(20);
constexpr std::size_t carrier_block = 64 << 10;

/// A `Stream` in the shape that Beast asks for.
struct Carrier {
  using executor_type = asio::io_context::executor_type;  // NOLINT(readability-identifier-naming)
  executor_type get_executor() const { return executor; }

  /// Beast reads a kilobyte at a time, which would be a system call each.
  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (unread.size() > 0 || asio::buffer_size(buffers) == 0) {
      return asio::post(
          executor, beast::bind_front_handler(std::forward<Handler>(handler), error_code(), take(buffers)));
    }
    stream->read(block, [this, buffers,
                         then = shared(std::forward<Handler>(handler))](const Result<std::size_t>& size) {
      if (!size || *size == 0) return (*then)(error_code(asio::error::connection_reset), 0);
      unread = asio::buffer(block.data(), *size);
      (*then)(error_code(), take(buffers));
    });
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    outgoing.resize(std::min(asio::buffer_size(buffers), 4 * carrier_block));
    asio::buffer_copy(asio::buffer(outgoing), buffers);
    stream->write(outgoing, [this, then = shared(std::forward<Handler>(handler))](const Result<>& written) {
      written ? (*then)(error_code(), outgoing.size())
              : (*then)(error_code(asio::error::connection_reset), 0);
    });
  }

  template <class Buffers>
  std::size_t take(const Buffers& buffers) {
    const std::size_t size = asio::buffer_copy(buffers, unread);
    unread += size;
    return size;
  }

  /// Beast's handlers cannot be copied.
  template <class Handler>
  static auto shared(Handler&& handler) {
    return std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
  }

  executor_type executor;
  StreamPtr stream;
  std::vector<char> block = std::vector<char>(carrier_block);
  asio::const_buffer unread;
  std::string outgoing;
};

// Beast finds these two by their arguments.
void beast_close_socket(Carrier& carrier) {
  carrier.stream->close();
}

template <class Handler>
void async_teardown(beast::role_type, Carrier& carrier, Handler&& handler) {
  carrier.stream->close();
  asio::post(carrier.executor, beast::bind_front_handler(std::forward<Handler>(handler), error_code()));
}

class WebSocket final : public Stream, public std::enable_shared_from_this<WebSocket> {
 public:
  WebSocket(EventLoop& loop, StreamPtr stream)
      : socket(Carrier{loop.context().get_executor(), std::move(stream)}) {
    socket.binary(true);
    socket.auto_fragment(false);
    socket.write_buffer_bytes(carrier_block);
    // Nothing gathers a message, so its length costs nothing.
    socket.read_message_max(0);
    socket.set_option(websocket::stream_base::timeout{longest_silence, longest_silence, true});
  }

  void read(std::span<char> buffer, Done<std::size_t> done) override {
    read_from(0, buffer, std::move(done));
  }

  void write(std::string_view bytes, Done<> done) override {
    socket.async_write(
        asio::buffer(bytes.data(), bytes.size()),
        [self = shared_from_this(), done = std::move(done)](const error_code& error, std::size_t) {
          error ? done(Error{Code::unavailable, error.message()}) : done({});
        });
  }

  void finish_writing() override { close(); }
  void close() override {
    socket.set_option(websocket::stream_base::timeout{websocket::stream_base::none(),
                                                      websocket::stream_base::none(), false});
    socket.next_layer().stream->close();
  }
  bool is_quiet() override { return socket.next_layer().stream->is_quiet(); }

  websocket::stream<Carrier, false> socket;

 private:
  /// As much of one message as fits, so that what was sent together is handled together.
  void read_from(std::size_t filled, std::span<char> buffer, Done<std::size_t> done) {
    socket.async_read_some(asio::buffer(buffer.data() + filled, buffer.size() - filled),
                           [self = shared_from_this(), filled, buffer, done = std::move(done)](
                               const error_code& error, std::size_t size) mutable {
                             if (error) return done(Error{Code::unavailable, error.message()});
                             filled += size;
                             if (filled > 0 && (filled == buffer.size() || self->socket.is_message_done())) {
                               return done(filled);
                             }
                             self->read_from(filled, buffer, std::move(done));
                           });
  }
};

}  // namespace

void accept_websocket(EventLoop& loop, StreamPtr stream, const HttpMessage& request, Done<StreamPtr> done) {
  beast::http::request<beast::http::empty_body> upgrade(beast::http::verb::get, "/", 11);
  for (const auto& [name, value] : request.headers) upgrade.insert(name, value);
  const auto opened = std::make_shared<WebSocket>(loop, std::move(stream));
  opened->socket.async_accept(upgrade, [opened, done = std::move(done)](const error_code& error) {
    if (!error) return done(StreamPtr(opened));
    opened->close();
    done(Error{Code::invalid, error.message()});
  });
}

void open_websocket(EventLoop& loop, StreamPtr stream, const std::string& host, const std::string& target,
                    const std::string& authorization, Done<StreamPtr, NotOpened> done) {
  const auto opened = std::make_shared<WebSocket>(loop, std::move(stream));
  opened->socket.set_option(
      websocket::stream_base::decorator([authorization](websocket::request_type& request) {
        request.set(beast::http::field::authorization, authorization);
      }));
  const auto response = std::make_shared<websocket::response_type>();
  opened->socket.async_handshake(
      *response, host, target, [opened, response, done = std::move(done)](const error_code& error) {
        if (!error) return done(StreamPtr(opened));
        opened->close();
        if (error != websocket::error::upgrade_declined) {
          return done(NotOpened{{Code::unavailable, error.message()}});
        }
        const std::string detail = printable(text_of(dig(json_of(response->body()), "detail")));
        const unsigned status = response->result_int();
        done(NotOpened{{status == 401 ? Code::unauthenticated : Code::unavailable,
                        detail.empty() ? fmt::format("what answers with {} is not afd", status) : detail},
                       status == 503 && !detail.empty()});
      });
}

}  // namespace af::net
