#include <future>
#include <map>

#include "af/sandbox.hpp"
#include "load.hpp"

// `FEATURE PLACE SIZE` uses one feature of the library once, checks the result, and prints how long it took.
namespace {

using af::load::require;

struct Use {
  af::Il& il;
  std::string place;
  std::size_t size;
};

std::string text_of(std::size_t bytes) {
  return '"' + std::string(bytes - 2, 'x') + '"';
}

af::Transaction puts(const Use& use, const std::string& value, const std::string& type = {}) {
  af::Transaction transaction;
  for (std::size_t number = 0; number < use.size; ++number) {
    transaction.operations.push_back(
        {af::Operation::Kind::put, use.place, std::to_string(number), value, type});
  }
  return transaction;
}

void commit(const Use& use, af::Transaction transaction) {
  require(use.il.commit(std::move(transaction)).value().outcomes.size() == use.size, "outcomes are missing");
}

void list(const Use& use) {
  require(use.il.list(use.place).value().entries.size() == use.size, "entries are missing");
}

void view(const Use& use) {
  require(af::View::open(use.il, use.place).value().list().entries.size() == use.size, "entries are missing");
}

void value(const Use& use) {
  const std::string text = text_of(use.size);
  for (int round = 0; round < 10; ++round) {
    use.il.put(use.place, std::to_string(round), text).value();
    require(use.il.get(use.place, std::to_string(round)).value()->value == text, "the value came back wrong");
  }
}

void topics(const Use& use) {
  for (std::size_t number = 0; number < use.size; ++number) {
    use.il.create_topic(use.place + std::to_string(number)).value();
  }
}

void connections(const Use& use) {
  std::vector<af::Il> all(use.size);
  for (af::Il& each : all) each.list(use.place, {.limit = 0}).value();
}

void sandbox_view(const Use& use) {
  require(af::SandboxView::open(use.il, "OnPP", use.place).value().changes().size() == use.size,
          "changes are missing");
}

void sandbox_accept(const Use& use) {
  const std::string command = R"({"command": "ACCEPT_SANDBOX", "sandboxId": ")" + use.place + "\"}";
  require(!use.il.request("SBMgmtCommandsOnPP", command).value().refused, "it was refused");
}

void refuse(const Use& use, af::Transaction transaction) {
  const auto result = use.il.commit(std::move(transaction));
  require(!result && result.error().code == af::Code::too_large, "it was not refused as too large");
}

void too_many_watches(const Use& use) {
  std::promise<af::Code> refusal;
  std::vector<af::Handle> watches;
  for (std::size_t number = 1; number <= use.size; ++number) {
    watches.push_back(use.il.watch({{use.place}}, [&, number](const af::Result<af::Update>& update) {
      if (!update && number == use.size) refusal.set_value(update.error().code);
    }));
  }
  auto code = refusal.get_future();
  require(code.wait_for(std::chrono::seconds(30)) == std::future_status::ready &&
              code.get() == af::Code::too_large,
          "it was not refused as too large");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Use&)> features{
      {"transaction", [](const Use& use) { commit(use, puts(use, text_of(256))); }},
      // A bench.Trip whose id is "ICE", and whose delay is 12.
      {"typed", [](const Use& use) { commit(use, puts(use, "\n\3ICE\x10\f", "bench.Trip")); }},
      {"list", list},
      {"view", view},
      {"value", value},
      {"topics", topics},
      {"connections", connections},
      {"sandbox-view", sandbox_view},
      {"sandbox-accept", sandbox_accept},
      {"too-large",
       [](const Use& use) { refuse(use, af::Transaction{}.put(use.place, "a", text_of(use.size))); }},
      {"too-many-operations", [](const Use& use) { refuse(use, puts(use, "1")); }},
      {"too-many-watches", too_many_watches},
  };
  const std::vector<std::string> words(argv, argv + argc);
  af::Il il;
  il.list("internalTopics", {.limit = 0}).value();
  af::load::Tally tally(0);
  const auto begun = af::load::Clock::now();
  features.at(words.at(1))({il, words.at(2), std::stoul(words.at(3))});
  tally.add(begun, true);
  tally.print();
} catch (const std::exception& error) {
  std::cerr << "il_feature: " << error.what() << '\n';
  return 1;
}
