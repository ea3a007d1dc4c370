#include "swarm/credentials.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "base/crypto.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace af::swarm {
namespace {

constexpr const char* hub_address = "https://index.docker.io/v1/";
constexpr Duration remembered_for = std::chrono::seconds(2);

std::string registry_of(std::string_view address) {
  if (contains(address, "://")) address.remove_prefix(address.find("://") + 3);
  const std::string host = lower(address.substr(0, address.find('/')));
  return host == "index.docker.io" || host == "registry-1.docker.io" ? "docker.io" : host;
}

const Json& entry_for(const Json& by_address, const std::string& registry) {
  for (const auto& entry : by_address.items()) {
    if (registry_of(entry.key()) == registry_of(registry)) return entry.value();
  }
  return dig(by_address, registry);
}

Result<Json> ask_helper(const std::string& helper, const std::string& address) {
  // These two checks are what keeps the command below one command.
  if (!is_word(helper, "-_.") || !is_word(address, "-_.:/[]")) {
    return Error{Code::invalid, quote(helper) + " is no name of a credential helper."};
  }
  const std::string command =
      fmt::format("printf %s '{}' | timeout 10 'docker-credential-{}' get 2>/dev/null", address, helper);
  std::FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) return Error{Code::unavailable, "Cannot start a credential helper."};
  std::string output(64 << 10, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  const int status = pclose(pipe);
  if (contains(output, "credentials not found")) return Json();
  const Json answer = json_of(output);
  if (status != 0 || !answer.is_object()) {
    return Error{Code::unavailable, fmt::format("docker-credential-{} is missing or has failed.", helper)};
  }
  if (dig(answer, "Username") == "<token>") return Json{{"identitytoken", dig(answer, "Secret")}};
  return Json{{"username", dig(answer, "Username")}, {"password", dig(answer, "Secret")}};
}

Json stored_login(const Json& entry) {
  Json login;
  for (const char* field : {"username", "password", "identitytoken", "registrytoken"}) {
    if (!text_of(dig(entry, field)).empty()) login[field] = entry[field];
  }
  const std::string pair = base64_decode(text_of(dig(entry, "auth"))).value_or("");
  if (const std::size_t colon = pair.find(':'); colon != std::string::npos) {
    login["username"] = pair.substr(0, colon);
    login["password"] = pair.substr(colon + 1);
  }
  return login;
}

class CredentialCache {
 public:
  using Waiter = std::function<void(const std::string&)>;
  CredentialCache(Loop& loop, std::string folder) : loop_(loop), folder_(std::move(folder)) {}

  void find(const std::string& registry, Waiter done) {
    Known& known = known_[registry];
    if (known.read_at && loop_.instant() - *known.read_at < remembered_for) return done(known.value);
    known.waiters.push_back(std::move(done));
    if (known.waiters.size() > 1) return;
    auto finish = lifetime_.guard([this, &known](const Result<std::string>& value) {
      if (!value && value.error().message != known.complaint) {
        spdlog::warn("no registry credentials: {}", value.error().message);
      }
      known.complaint = value ? "" : value.error().message;
      known.value = value ? *value : "";
      known.read_at = loop_.instant();
      for (const Waiter& waiter : std::exchange(known.waiters, {})) waiter(known.value);
    });
    known.reader = std::jthread([this, registry, finish] {
      loop_.post([then = finish, value = read_credentials(folder_, registry)]() mutable { then(value); });
    });
  }

 private:
  struct Known {
    std::string value;
    std::string complaint;
    std::optional<Instant> read_at;
    std::vector<Waiter> waiters;
    std::jthread reader;
  };

  Loop& loop_;
  std::string folder_;
  std::map<std::string, Known> known_;
  Lifetime lifetime_;
};

}  // namespace

Result<std::string> read_credentials(const std::string& folder, const std::string& registry) {
  const auto text = read_file(folder + "/config.json");
  if (!text) return text.error().code == Code::not_found ? Result<std::string>("") : text;
  const auto config = parse_json(*text);
  if (!config) return Error{Code::invalid, folder + "/config.json: " + config.error().message};

  const std::string address = registry_of(registry) == "docker.io" ? hub_address : registry;
  std::string helper = text_of(entry_for(dig(*config, "credHelpers"), registry));
  if (helper.empty()) helper = text_of(dig(*config, "credsStore"));
  auto login =
      helper.empty() ? stored_login(entry_for(dig(*config, "auths"), registry)) : ask_helper(helper, address);
  if (!login) return login.error();
  if (login->is_null()) return std::string();
  (*login)["serveraddress"] = address;
  // The engine silently ignores anything but the URL-safe alphabet with padding.
  std::string value = base64_encode(dump(*login));
  std::ranges::replace(value, '+', '-');
  std::ranges::replace(value, '/', '_');
  return value;
}

Credentials docker_credentials(Loop& loop, std::string folder) {
  return [cache = std::make_shared<CredentialCache>(loop, std::move(folder))](const std::string& registry,
                                                                              CredentialCache::Waiter done) {
    cache->find(registry, std::move(done));
  };
}

}  // namespace af::swarm
