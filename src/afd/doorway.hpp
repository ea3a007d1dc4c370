#pragma once

#include <functional>
#include <set>

#include "afd/settings.hpp"
#include "base/data_folder.hpp"
#include "net/certificates.hpp"
#include "net/stream.hpp"
#include "reconcile/credentials.hpp"

namespace af::afd {

/// From the folder; it is made, or signed anew, as needed. Throws.
net::Authority own_authority(const DataFolder& folder, Time now);

/// Where afd listens, and with which certificate: at `--listen`, and at its swarm node's address, for
/// containers.
class Doorway {
 public:
  /// Takes the port, but no connection yet. Throws if it cannot.
  Doorway(net::EventLoop& loop, const Settings& settings, const DataFolder& folder);

  std::uint16_t port() const { return address_.port; }
  std::string url() const;
  /// With TLS, and a host that the certificate names.
  std::string secure_url() const;
  /// What clients are to trust, as PEM.
  const std::string& authority() const { return authority_; }
  /// Without its key.
  reconcile::Contact contact() const;

  void open(std::function<void(net::StreamPtr)> on_stream);
  /// Renews what is due, and follows the node's address, which is empty while unknown. Call it now and then.
  void tend(const std::string& node_address);

 private:
  bool has_own_authority() const { return settings_.tls_cert.empty(); }
  std::string advertised_host() const;
  std::set<std::string> names() const;
  void issue_own();
  void read_operators();
  void renew();
  void listen_on_node();

  net::EventLoop& loop_;
  const Settings& settings_;
  const DataFolder& folder_;
  net::Address address_;
  std::optional<net::Address> advertised_;
  std::string node_address_;
  std::string host_name_ = net::own_names().front();

  std::string authority_;
  std::string certificate_;
  Time renewed_;
  std::unique_ptr<net::Listener> listener_;
  std::unique_ptr<net::Listener> node_listener_;
  std::string node_trouble_;
  std::function<void(net::StreamPtr)> on_stream_;
};

}  // namespace af::afd
