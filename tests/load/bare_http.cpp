// Asio 1.74 uses std::exchange without including this.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <iostream>
#include <unordered_map>

// The most that REST over Beast could do: one thread over a hash map, with no tokens, checks or disk.
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using Acceptor = asio::basic_socket_acceptor<asio::ip::tcp, asio::io_context::executor_type>;
using Values = std::unordered_map<std::string, std::string>;

class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Socket socket, Values& values) : socket_(std::move(socket)), values_(values) {}

  void read() {
    request_ = {};
    http::async_read(socket_, buffer_, request_, [self = shared_from_this()](auto error, std::size_t) {
      if (!error) self->answer();
    });
  }

 private:
  void answer() {
    std::string& value = values_[std::string(request_.target())];
    const bool writes = request_.method() == http::verb::put;
    if (writes) value = std::move(request_.body());
    response_.body() = writes ? "{}" : value;
    response_.prepare_payload();
    http::async_write(socket_, response_, [self = shared_from_this()](auto error, std::size_t) {
      if (!error) self->read();
    });
  }

  Socket socket_;
  Values& values_;
  boost::beast::flat_buffer buffer_;
  http::request<http::string_body> request_;
  http::response<http::string_body> response_;
};

void accept(Acceptor& acceptor, Values& values) {
  acceptor.async_accept([&](auto error, Socket socket) {
    if (!error) socket.set_option(asio::ip::tcp::no_delay(true), error);
    if (!error) std::make_shared<Session>(std::move(socket), values)->read();
    accept(acceptor, values);
  });
}

}  // namespace

// Its argument is a port on loopback.
int main(int argc, char** argv) try {
  const auto port = static_cast<std::uint16_t>(std::stoul(std::vector<std::string>(argv, argv + argc).at(1)));
  asio::io_context context(1);
  Acceptor acceptor(context.get_executor(), {asio::ip::address_v4::loopback(), port});
  Values values;
  accept(acceptor, values);
  context.run();
} catch (const std::exception& error) {
  std::cerr << "bare_http: " << error.what() << '\n';
  return 1;
}
