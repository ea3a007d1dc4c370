#pragma once

#include <set>
#include <string>

#include "af/client.hpp"

// A private certificate authority. Keys and certificates are PEM text, and failures throw.
namespace af::net {

std::string new_private_key();

/// Made again from the same key, it vouches for the same certificates, and they for it.
std::string authority_certificate(const std::string& key, Time from, Time until);

struct Authority {
  std::string certificate;
  std::string key;
};
/// For a server that has `key`. `names` are host names and IP addresses.
std::string issue_certificate(const Authority& authority, const std::string& key,
                              const std::set<std::string>& names, Time from, Time until);

Time expiry_of(const std::string& certificate);
bool belongs_to(const std::string& certificate, const std::string& key);
/// Whether the first certificate of a chain is valid for a host name or IP address.
bool is_valid_for(const std::string& certificate, const std::string& name);
/// Every certificate of a file, and nothing else that it holds.
std::vector<std::string> certificates_in(const std::string& text);

}  // namespace af::net
