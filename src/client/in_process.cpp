#include "af/in_process.hpp"

#include "client/core.hpp"
#include "il/no_storage.hpp"
#include "il/store.hpp"

namespace af {

struct InProcessIl::Host {
  Host() {
    runner.run([this] { store.emplace(runner.loop(), storage, il::Rules{}); });
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    runner.run([this] { store.reset(); });
  }

  static Il connect(const std::shared_ptr<Host>& host, const il::Principal& principal) {
    const auto core = std::make_shared<Il::Core>(std::shared_ptr<client::Runner>(host, &host->runner));
    host->runner.run([&] { core->client = host->store->connect(principal); });
    return Il(core);
  }

  client::Runner runner;
  il::NoStorage storage{runner.loop()};
  std::optional<il::Store> store;
};

InProcessIl::InProcessIl() : host_(std::make_shared<Host>()) {}

Il InProcessIl::connect(const std::string& name) const {
  return Host::connect(host_, {name, il::Role::admin});
}

Il InProcessIl::connect(const std::string& name, std::vector<std::string> read,
                        std::vector<std::string> write) const {
  return Host::connect(host_, {name, il::Role::none, std::move(read), std::move(write)});
}

}  // namespace af
