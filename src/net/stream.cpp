#include "net/stream.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <optional>

#include "base/text.hpp"

namespace af::net {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

struct Tls {
  Tls() {
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    // Whatever is given as an authority is trusted, whether or not it is a root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.native_handle()), X509_V_FLAG_PARTIAL_CHAIN);
  }

  asio::ssl::context context{asio::ssl::context::tls};
};

namespace {

using Socket = asio::generic::stream_protocol::socket;

constexpr std::string_view use_tls =
    "HTTP/1.1 400 Bad Request\r\nConnection: close\r\nContent-Type: application/problem+json\r\n\r\n"
    R"({"status":400,"title":"Bad Request","code":"invalid","detail":"Only loopback is plain HTTP. Use https."})";

Error socket_error(const error_code& error) {
  return {Code::unavailable, error.message()};
}

class SocketStream final : public Stream, public std::enable_shared_from_this<SocketStream> {
 public:
  SocketStream(Socket socket, TlsPtr tls, asio::ip::address peer = {})
      : socket_(std::move(socket)), settings_(std::move(tls)), peer_(std::move(peer)) {}

  void expect_server(const std::string& host) {
    tls_.emplace(socket_, settings_->context);
    tls_->set_verify_mode(asio::ssl::verify_peer);
    SSL* ssl = tls_->native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1) return;
    SSL_set1_host(ssl, host.c_str());
    SSL_set_tlsext_host_name(ssl, host.c_str());
  }

  void handshake(asio::ssl::stream_base::handshake_type side, Done<> done) {
    tls_->async_handshake(side, [self = shared_from_this(), done = std::move(done)](const error_code& error) {
      if (!error) return done({});
      const long verdict = SSL_get_verify_result(self->tls_->native_handle());
      done(
          Error{verdict == X509_V_OK ? Code::unavailable : Code::unauthenticated,
                "TLS: " + (verdict == X509_V_OK ? error.message() : X509_verify_cert_error_string(verdict))});
    });
  }

  void read(std::span<char> buffer, Done<std::size_t> done) override {
    // A server shakes hands in its first read, which its time-out covers.
    if (settings_ && !tls_) {
      return greet_client([this, buffer, done = std::move(done)](const Result<>& greeted) {
        greeted ? read(buffer, done) : done(greeted.error());
      });
    }
    auto handler = [self = shared_from_this(), done = std::move(done)](const error_code& error,
                                                                       std::size_t size) {
      const bool closed = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
      error && !closed ? done(socket_error(error)) : done(size);
    };
    const auto room = asio::buffer(buffer.data(), buffer.size());
    tls_ ? tls_->async_read_some(room, std::move(handler))
         : socket_.async_read_some(room, std::move(handler));
  }

  void write(std::string_view bytes, Done<> done) override {
    auto handler = [self = shared_from_this(), done = std::move(done)](const error_code& error, std::size_t) {
      error ? done(socket_error(error)) : done({});
    };
    const auto content = asio::buffer(bytes.data(), bytes.size());
    tls_ ? asio::async_write(*tls_, content, std::move(handler))
         : asio::async_write(socket_, content, std::move(handler));
  }

  void finish_writing() override {
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
  }

  void close() override {
    error_code ignored;
    socket_.close(ignored);
  }

  bool is_quiet() override {
    pollfd entry{socket_.native_handle(), POLLIN, 0};
    return socket_.is_open() && poll(&entry, 1, 0) == 0;
  }

  std::string peer() const override { return peer_.is_unspecified() ? "" : peer_.to_string(); }

 private:
  void greet_client(Done<> done) {
    auto on_byte = [this, self = shared_from_this(), done = std::move(done)](const error_code& error,
                                                                             std::size_t) {
      constexpr char tls_handshake = 0x16;
      if (error) return done(socket_error(error));
      if (first_byte_ == tls_handshake) {
        tls_.emplace(socket_, settings_->context);
        return handshake(asio::ssl::stream_base::server, done);
      }
      settings_ = nullptr;
      if (peer_.is_loopback()) return done({});
      // What is left unread would turn the close into a reset, which can overtake the answer.
      std::array<char, 4096> request{};
      error_code ignored;
      socket_.read_some(asio::buffer(request), ignored);
      write(use_tls, [done](const Result<>&) { done(Error{Code::invalid, "no TLS"}); });
    };
    socket_.async_receive(asio::buffer(&first_byte_, 1), Socket::message_peek, std::move(on_byte));
  }

  Socket socket_;
  TlsPtr settings_;
  asio::ip::address peer_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  char first_byte_ = 0;
};

std::shared_ptr<SocketStream> tcp_stream(tcp::socket socket, const TlsPtr& tls) {
  error_code ignored;
  socket.set_option(tcp::no_delay(true), ignored);
  socket.set_option(tcp::socket::keep_alive(true), ignored);
  asio::ip::address peer = socket.remote_endpoint(ignored).address();
  if (peer.is_v6() && peer.to_v6().is_v4_mapped()) {
    peer = asio::ip::make_address_v4(asio::ip::v4_mapped, peer.to_v6());
  }
  return std::make_shared<SocketStream>(Socket(std::move(socket)), tls, peer);
}

void connect_tcp(EventLoop& loop, const Address& address, const tcp::resolver::results_type& places,
                 const Done<StreamPtr>& done) {
  auto socket = std::make_shared<tcp::socket>(loop.context());
  asio::async_connect(
      *socket, places, [&loop, socket, address, done](const error_code& error, const tcp::endpoint&) {
        if (error) return done(socket_error(error));
        const auto stream = tcp_stream(std::move(*socket), address.tls);
        if (!address.tls) return done(StreamPtr(stream));
        stream->expect_server(address.host);
        // A server that accepts and then says nothing must not keep the socket for ever.
        Handle patience = loop.after(std::chrono::seconds(30), [stream] { stream->close(); });
        stream->handshake(asio::ssl::stream_base::client, [stream, done, patience](const Result<>& shaken) {
          shaken ? done(StreamPtr(stream)) : done(shaken.error());
        });
      });
}

class TcpListener final : public Listener {
 public:
  TcpListener(EventLoop& loop, const tcp::endpoint& place, TlsPtr tls)
      : loop_(loop), acceptor_(loop.context(), place), tls_(std::move(tls)) {}

  std::uint16_t port() const override { return acceptor_.local_endpoint().port(); }

  void accept(std::function<void(StreamPtr)> on_stream) override {
    on_stream_ = std::move(on_stream);
    accept_next();
  }

  void use(TlsPtr tls) override { tls_ = std::move(tls); }

 private:
  void accept_next() {
    acceptor_.async_accept(lifetime_.guard([this](const error_code& error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely; trying again at once would spin.
        pause_ = loop_.after(std::chrono::milliseconds(50), [this] { accept_next(); });
        return;
      }
      on_stream_(tcp_stream(std::move(socket), tls_));
      accept_next();
    }));
  }

  EventLoop& loop_;
  tcp::acceptor acceptor_;
  TlsPtr tls_;
  std::function<void(StreamPtr)> on_stream_;
  Handle pause_;
  Lifetime lifetime_;
};

}  // namespace

Result<TlsPtr> load_tls(const TlsFiles& files) {
  auto tls = std::make_shared<Tls>();
  asio::ssl::context& context = tls->context;
  const std::string* reading = &files.certificate;
  try {
    if (!reading->empty()) context.use_certificate_chain_file(*reading);
    reading = &files.key;
    if (!reading->empty()) context.use_private_key_file(*reading, asio::ssl::context::pem);
    reading = &files.authority;
    reading->empty() ? context.set_default_verify_paths() : context.load_verify_file(*reading);
  } catch (const boost::system::system_error& error) {
    const std::string why =
        access(reading->c_str(), R_OK) == 0 ? error.code().message() : std::strerror(errno);
    return Error{Code::invalid, fmt::format("Cannot use {} for TLS: {}.", quote(*reading), why)};
  }
  return tls;
}

Result<TlsPtr> client_tls(const std::string& authority) {
  auto tls = std::make_shared<Tls>();
  error_code error;
  tls->context.add_certificate_authority(asio::buffer(authority), error);
  if (error) return Error{Code::invalid, error.message()};
  return tls;
}

Result<TlsPtr> server_tls(const std::string& certificates, const std::string& key) {
  auto tls = std::make_shared<Tls>();
  error_code error;
  tls->context.use_certificate_chain(asio::buffer(certificates), error);
  if (!error) tls->context.use_private_key(asio::buffer(key), asio::ssl::context::pem, error);
  if (error) return Error{Code::invalid, error.message()};
  if (SSL_CTX_check_private_key(tls->context.native_handle()) == 1) return tls;
  return Error{Code::invalid, "the key is not the certificate's"};
}

Result<Address> parse_address(std::string_view text, std::uint16_t default_port) {
  const std::size_t colon = text.find_last_of(":]");
  const bool has_port = colon != std::string_view::npos && text[colon] == ':';
  const auto port = has_port ? parse_number<std::uint16_t>(text.substr(colon + 1)) : default_port;
  std::string_view host = has_port ? text.substr(0, colon) : text;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || host.empty() || !is_word(host, bracketed ? ":.%" : "-._")) {
    return Error{Code::invalid, quote(text) + " is no address: expected HOST:PORT."};
  }
  return Address{.host = std::string(host), .port = *port};
}

std::string to_text(const Address& address) {
  if (!address.path.empty()) return address.path;
  return fmt::format("{}:{}", contains(address.host, ":") ? "[" + address.host + "]" : address.host,
                     address.port);
}

bool is_loopback(const Address& address) {
  error_code ignored;
  return address.host == "localhost" || asio::ip::make_address(address.host, ignored).is_loopback();
}

bool is_wildcard(const Address& address) {
  error_code error;
  return asio::ip::make_address(address.host, error).is_unspecified() && !error;
}

std::vector<std::string> own_names() {
  std::vector<std::string> names = {asio::ip::host_name()};
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return names;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    std::array<char, NI_MAXHOST> host{};
    if (each->ifa_addr != nullptr &&
        getnameinfo(each->ifa_addr, sizeof(sockaddr_in6), host.data(), host.size(), nullptr, 0,
                    NI_NUMERICHOST) == 0 &&
        !contains(host.data(), "%")) {
      names.emplace_back(host.data());
    }
  }
  freeifaddrs(first);
  return names;
}

void connect(EventLoop& loop, const Address& address, Done<StreamPtr> done) {
  if (!address.path.empty()) {
    if (address.path.size() >= sizeof(sockaddr_un::sun_path)) {
      return loop.post([done] { done(socket_error(asio::error::name_too_long)); });
    }
    auto socket = std::make_shared<Socket>(loop.context());
    socket->async_connect(
        asio::local::stream_protocol::endpoint(address.path), [socket, done](const error_code& error) {
          error ? done(socket_error(error))
                : done(StreamPtr(std::make_shared<SocketStream>(std::move(*socket), nullptr)));
        });
    return;
  }
  auto resolver = std::make_shared<tcp::resolver>(loop.context());
  resolver->async_resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service,
                          [&loop, resolver, address, done = std::move(done)](
                              const error_code& error, const tcp::resolver::results_type& places) {
                            error ? done(socket_error(error)) : connect_tcp(loop, address, places, done);
                          });
}

Result<std::unique_ptr<Listener>> listen(EventLoop& loop, const Address& address) {
  try {
    const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
    const auto places = tcp::resolver(loop.context())
                            .resolve(host, std::to_string(address.port), tcp::resolver::numeric_service);
    return std::unique_ptr<Listener>(std::make_unique<TcpListener>(loop, places->endpoint(), address.tls));
  } catch (const boost::system::system_error& error) {
    return Error{Code::unavailable,
                 fmt::format("Cannot listen on {}: {}.", to_text(address), error.code().message())};
  }
}

}  // namespace af::net
