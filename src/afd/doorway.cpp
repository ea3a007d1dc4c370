#include "afd/doorway.hpp"

#include <spdlog/spdlog.h>

#include "base/files.hpp"
#include "base/local_daemon.hpp"
#include "base/text.hpp"

namespace af::afd {
namespace {

using std::chrono::days;
using std::chrono::years;

/// Other machines' clocks may be behind.
constexpr days backdated{2};
constexpr days certificate_life{90};
constexpr years authority_life{20};
/// A container keeps the authority that it started with, so that is replaced long before it expires.
constexpr years authority_margin{10};

bool is_host_name(const std::string& name) {
  return !name.empty() && name.size() <= 253 && is_word(name, "-._:*");
}

}  // namespace

net::Authority own_authority(const DataFolder& folder, Time now) {
  const std::string key = folder.read_or_make("ca.key", net::new_private_key);
  const auto signed_anew = [&] {
    return net::authority_certificate(key, now - backdated, now + std::chrono::floor<days>(authority_life));
  };
  std::string authority = folder.read_or_make("ca.pem", signed_anew);
  if (!net::belongs_to(authority, key) || net::expiry_of(authority) < now + authority_margin) {
    authority = signed_anew();
    folder.write("ca.pem", authority);
  }
  return {authority, key};
}

Doorway::Doorway(net::EventLoop& loop, const Settings& settings, const DataFolder& folder)
    : loop_(loop),
      settings_(settings),
      folder_(folder),
      address_(net::parse_address(settings.listen, default_port).value()) {
  if (settings.tls_cert.empty() != settings.tls_key.empty()) {
    throw std::runtime_error("--tls-cert and --tls-key go together");
  }
  if (has_own_authority() ? !settings.tls_ca.empty() : !settings.tls_names.empty()) {
    throw std::runtime_error("--tls-ca is for a certificate of yours, and --tls-name for afd's own");
  }
  for (const std::string& name : settings.tls_names) {
    if (!is_host_name(name)) {
      throw std::runtime_error("--tls-name: " + quote(name) + " is no host name or IP address");
    }
  }
  if (!settings.advertise.empty()) advertised_ = net::parse_address(settings.advertise, 0).value();
  renew();
  listener_ = net::listen(loop, address_).value();
  address_.port = listener_->port();
}

std::string Doorway::url() const {
  return (net::is_loopback(address_) && has_own_authority() ? "http://" : "https://") +
         net::to_text(address_);
}

std::string Doorway::secure_url() const {
  return "https://" +
         net::to_text({.host = net::is_wildcard(address_) ? host_name_ : address_.host, .port = port()});
}

std::string Doorway::advertised_host() const {
  return advertised_ ? advertised_->host : node_address_;
}

reconcile::Contact Doorway::contact() const {
  const net::Address address{.host = advertised_host(),
                             .port = advertised_ && advertised_->port != 0 ? advertised_->port : port()};
  if (address.host.empty()) return {.authority = authority_};
  reconcile::Contact contact{"https://" + net::to_text(address), authority_};
  if (net::is_loopback(address)) {
    contact.trouble = "in a container, that address is the container's own";
  } else if (!net::is_valid_for(certificate_, address.host)) {
    contact.trouble = "afd's certificate is not for that address";
  } else if (!advertised_) {
    contact.trouble = node_trouble_;
  }
  return contact;
}

std::set<std::string> Doorway::names() const {
  std::set<std::string> names = {"localhost", "127.0.0.1", "::1", node_address_, advertised_host()};
  names.insert(settings_.tls_names.begin(), settings_.tls_names.end());
  const std::vector<std::string> own = net::own_names();
  names.insert(own.begin(), net::is_wildcard(address_) ? own.end() : own.begin() + 1);
  if (!net::is_wildcard(address_)) names.insert(address_.host);
  std::erase_if(names, [](const std::string& name) { return !is_host_name(name); });
  return names;
}

void Doorway::issue_own() {
  const Time now = loop_.now();
  net::Authority authority = own_authority(folder_, now);
  const std::string own_key = net::new_private_key();
  certificate_ = net::issue_certificate(authority, own_key, names(), now - backdated, now + certificate_life);
  address_.tls = net::server_tls(certificate_, own_key).value();
  authority_ = std::move(authority.certificate);
}

void Doorway::read_operators() {
  std::string chain = read_file(settings_.tls_cert).value();
  net::TlsPtr tls = net::server_tls(chain, read_file(settings_.tls_key).value()).value();
  const std::vector<std::string> trusted =
      net::certificates_in(settings_.tls_ca.empty() ? chain : read_file(settings_.tls_ca).value());
  if (trusted.empty()) throw std::runtime_error(quote(settings_.tls_ca) + " holds no certificate");
  authority_ = settings_.tls_ca.empty() ? trusted.back() : join(trusted, "");
  certificate_ = std::move(chain);
  address_.tls = std::move(tls);
}

void Doorway::renew() {
  renewed_ = loop_.now();
  try {
    has_own_authority() ? issue_own() : read_operators();
  } catch (const std::runtime_error& error) {
    const std::string files = has_own_authority()
                                  ? "ca.key and ca.pem in the data folder"
                                  : quote(settings_.tls_cert) + " and " + quote(settings_.tls_key);
    if (!address_.tls) {
      throw std::runtime_error(fmt::format("Cannot use {} for TLS: {}", files, error.what()));
    }
    spdlog::error("cannot use {}, so the certificate stays as it is: {}", files, error.what());
  }
  for (net::Listener* each : {listener_.get(), node_listener_.get()}) {
    if (each != nullptr) each->use(address_.tls);
  }
}

void Doorway::open(std::function<void(net::StreamPtr)> on_stream) {
  on_stream_ = std::move(on_stream);
  listener_->accept(on_stream_);
  if (node_listener_) node_listener_->accept(on_stream_);
}

void Doorway::listen_on_node() {
  const net::Address address{.host = node_address_, .port = port(), .tls = address_.tls};
  if (node_address_.empty() || net::is_wildcard(address_) || net::is_loopback(address) ||
      address_.host == node_address_) {
    return;
  }
  auto listener = net::listen(loop_, address);
  const std::string trouble =
      listener ? "" : "afd cannot listen there, as when it runs on another machine or in a container";
  if (std::exchange(node_trouble_, trouble) != trouble && !listener && !advertised_) {
    spdlog::warn("{} Services that have Topics need that, or --advertise.", listener.error().message);
  }
  if (!listener) return;
  node_listener_ = std::move(*listener);
  if (on_stream_) node_listener_->accept(on_stream_);
  spdlog::info("containers reach afd at https://{}", net::to_text(address));
}

void Doorway::tend(const std::string& node_address) {
  const bool has_moved = !node_address.empty() && std::exchange(node_address_, node_address) != node_address;
  if (has_moved) {
    node_listener_ = nullptr;
    node_trouble_.clear();
  }
  // Also when the clock was set back.
  if (has_moved || std::chrono::abs(loop_.now() - renewed_) > std::chrono::hours(1)) renew();
  if (!node_listener_) listen_on_node();
}

}  // namespace af::afd
