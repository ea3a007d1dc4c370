#include "af/in_process.hpp"

#include "base/crypto.hpp"
#include "client/core.hpp"
#include "il/store.hpp"

namespace af {
namespace {

class NoStorage final : public il::Storage {
 public:
  explicit NoStorage(Loop& loop) : loop_(loop) {}

  il::Recovered recover() override { return {random_hex(12), std::stoull(random_hex(4), nullptr, 16) + 1}; }
  void append(Revision, il::Batch, std::function<void(il::AppendResult)> done) override {
    loop_.post([done = std::move(done)] { done(il::Appended{}); });
  }
  void checkpoint(il::Checkpoint, Done<> done) override { done({}); }

 private:
  Loop& loop_;
};

}  // namespace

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
  NoStorage storage{runner.loop()};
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
