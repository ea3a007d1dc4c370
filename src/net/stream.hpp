#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "af/result.hpp"
#include "net/event_loop.hpp"

// Unix and TCP sockets, plain or with TLS, behind one type. Asio's sockets stay in stream.cpp.
namespace af::net {

/// One read and one write may be under way. Their buffers must live until they are done.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Reads at least one byte; or none, if the peer has closed.
  virtual void read(std::span<char> buffer, Done<std::size_t> done) = 0;
  virtual void write(std::string_view bytes, Done<> done) = 0;
  /// Tells the peer that nothing more will be written.
  virtual void finish_writing() = 0;
  /// Fails whatever is under way.
  virtual void close() = 0;
  /// False if the peer has closed, or has sent something.
  virtual bool is_quiet() = 0;
  /// The peer's IP address, if it has one.
  virtual std::string peer() const { return {}; }
};
using StreamPtr = std::shared_ptr<Stream>;

/// Paths of PEM files; each may be empty.
struct TlsFiles {
  std::string certificate;
  std::string key;
  /// Whom a client trusts. Default: the system's authorities.
  std::string authority;
};
struct Tls;
using TlsPtr = std::shared_ptr<Tls>;
Result<TlsPtr> load_tls(const TlsFiles& files);
/// For a client that trusts only `authority`, which is PEM text.
Result<TlsPtr> client_tls(const std::string& authority);
/// For a server, from PEM text.
Result<TlsPtr> server_tls(const std::string& certificates, const std::string& key);

struct Address {
  /// If not empty, the path of a Unix socket, and the rest is unused.
  std::string path;
  std::string host;
  std::uint16_t port = 0;
  /// Null for a plain connection. A client always verifies the server's certificate and name.
  TlsPtr tls;
};

/// Reads `HOST:PORT`, `[IPV6]:PORT`, or a host alone.
Result<Address> parse_address(std::string_view text, std::uint16_t default_port);
/// The reverse.
std::string to_text(const Address& address);
bool is_loopback(const Address& address);
/// True for 0.0.0.0 and ::.
bool is_wildcard(const Address& address);
/// This machine's host name and IP addresses.
std::vector<std::string> own_names();

/// The error is `unauthenticated` if the server's certificate is not trusted.
void connect(EventLoop& loop, const Address& address, Done<StreamPtr> done);

class Listener {
 public:
  virtual ~Listener() = default;
  virtual std::uint16_t port() const = 0;
  /// Until this is called, clients wait in the kernel's queue.
  virtual void accept(std::function<void(StreamPtr)> on_stream) = 0;
  /// For the connections to come.
  virtual void use(TlsPtr tls) = 0;
};
/// With TLS, a client on loopback may do without; any other that tries is told to use it.
Result<std::unique_ptr<Listener>> listen(EventLoop& loop, const Address& address);

}  // namespace af::net
