#include "il/store.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>

#include "fakes/memory_storage.hpp"
#include "il/draft.hpp"
#include "il/grant.hpp"

namespace af::il {
namespace {

using namespace std::chrono_literals;
using Values = std::map<std::string, std::string>;

struct StoreRig {
  StoreRig() {
    restart();
    REQUIRE(commit(
        Transaction{}.put(topics_topic, "P", "{}").put(topics_topic, "V", R"({"durability":"VOLATILE"})")));
  }

  void restart() {
    client = nullptr;
    store = std::make_unique<Store>(loop, storage, rules, options);
    client = store->connect({"user", Role::admin});
  }

  /// The result arrives once the loop has run.
  std::shared_ptr<std::optional<Result<Commit>>> submit(Transaction transaction) const {
    auto result = std::make_shared<std::optional<Result<Commit>>>();
    client->commit(std::move(transaction),
                   [result](Result<Commit> outcome) { *result = std::move(outcome); });
    return result;
  }

  Result<Commit> commit(Transaction transaction) {
    const auto result = submit(std::move(transaction));
    loop.run_for(10ms);
    return result->value();
  }

  Values values(const std::string& topic) const {
    Values found;
    client->list(topic, {}, [&](const Result<Listing>& listing) {
      for (const EntryPtr& entry : listing ? listing->entries : std::vector<EntryPtr>{}) {
        found[entry->key] = entry->value;
      }
    });
    return found;
  }

  /// Notes each update as one line.
  Handle watch(WatchRequest request, std::vector<std::string>& seen) const {
    return client->watch(std::move(request), [&seen](const Result<Update>& update) {
      std::string& line = seen.emplace_back(!update            ? "list again"
                                            : update->snapshot ? "snapshot"
                                                               : "change");
      for (const Event& event : update ? update->events : std::vector<Event>{}) {
        line += fmt::format(" {}/{}={}", event.topic, event.entry->key, event.entry->value);
      }
    });
  }

  test::ManualLoop loop;
  test::MemoryStorage storage{loop};
  Rules rules;
  StoreOptions options;
  std::unique_ptr<Store> store;
  std::unique_ptr<Client> client;
};

using Lines = std::vector<std::string>;
using Model = std::map<std::string, Values>;

Transaction random_transaction(std::mt19937& random) {
  Transaction transaction;
  for (unsigned k = 1 + random() % 4; k > 0; --k) {
    const std::string topic = random() % 2 == 0 ? "A" : "B";
    const std::string key = std::to_string(random() % 3);
    const unsigned choice = random() % 20;
    if (choice < 2) transaction.put(topics_topic, topic, "{}");
    if (choice == 2) transaction.erase(topics_topic, topic);
    if (choice > 2 && choice < 6) transaction.require(topic, key, Condition::present);
    if (choice > 5 && choice < 10) transaction.erase(topic, key);
    if (choice > 9) transaction.put(topic, key, std::to_string(random()));
  }
  return transaction;
}

/// Nothing if the transaction must be refused.
std::optional<Model> after(Model model, const Transaction& transaction) {
  for (const Condition& each : transaction.conditions) {
    if (!model.contains(each.topic) || !model[each.topic].contains(each.key)) return std::nullopt;
  }
  for (const Operation& each : transaction.operations) {
    const bool is_put = each.kind == Operation::Kind::put;
    if (each.topic == topics_topic) {
      is_put ? void(model[each.key]) : void(model.erase(each.key));
    } else if (model.contains(each.topic)) {
      is_put ? void(model[each.topic][each.key] = each.value) : void(model[each.topic].erase(each.key));
    } else {
      return std::nullopt;
    }
  }
  return model;
}

}  // namespace

TEST_CASE_METHOD(StoreRig, "Durable: nothing of a write shows before it is stored, not even in a refusal") {
  Lines seen;
  const Handle watching = watch({{"P"}}, seen);
  const auto first = submit(Transaction{}.put("P", "k", "1"));
  const auto second = submit(Transaction{}.require("P", "k", Condition::absent).put("P", "k", "2"));
  loop.run_for();
  CHECK(std::tuple(values("P").size(), seen.size(), first->has_value(), second->has_value()) ==
        std::tuple(0, 1, false, false));
  loop.run_for(1ms);
  CHECK(values("P") == Values{{"k", "1"}});
  CHECK(second->value().error().code == Code::condition_failed);
}

TEST_CASE_METHOD(StoreRig, "writes that arrive together share one append, and each has its own revision") {
  const std::size_t appends = storage.stored.log.size();
  const auto first = submit(Transaction{}.put("P", "a", "1"));
  const auto second = submit(Transaction{}.put("P", "b", "1"));
  loop.run_for(10ms);
  CHECK(storage.stored.log.size() == appends + 1);
  CHECK(second->value()->cursor.revision == first->value()->cursor.revision + 1);
}

TEST_CASE_METHOD(StoreRig, "a write that arrives during an append depends on it only if that succeeds") {
  const bool fails = GENERATE(false, true);
  if (fails) storage.next_error = Error{Code::storage_full, "full"};
  const auto first = submit(Transaction{}.put("P", "k", "1"));
  loop.run_for(500us);
  const auto second = submit(Transaction{}.require("P", "k", Condition::absent).put("P", "k", "2"));
  loop.run_for(100us);
  CHECK_FALSE(second->has_value());
  loop.run_for(10ms);
  CHECK(std::tuple(!first->value(), !second->value()) == std::tuple(fails, !fails));
  restart();
  CHECK(values("P") == Values{{"k", fails ? "2" : "1"}});
}

TEST_CASE_METHOD(StoreRig, "a crowd of writes takes two appends on a quick disk, and one on a slow disk") {
  const bool is_quick = GENERATE(false, true);
  storage.append_time = is_quick ? 100us : 5ms;
  REQUIRE(commit(Transaction{}.put("P", "k", "1")));
  const std::size_t appends = storage.stored.log.size();
  for (int i = 0; i < 100; ++i) submit(Transaction{}.put("P", "k", std::to_string(i)));
  loop.run_for(20ms);
  CHECK(storage.stored.log.size() == appends + (is_quick ? 2 : 1));
  CHECK(values("P") == Values{{"k", "99"}});
}

TEST_CASE_METHOD(StoreRig, "the room that a write takes is counted once, also while the next is evaluated") {
  const std::string value = '"' + std::string(10'000, 'x') + '"';
  options.bounds.data_bytes = store->state().bytes() + 105'000;
  restart();
  for (int i = 0; i < 12; ++i) {
    submit(Transaction{}.put("P", std::to_string(i), value));
    loop.run_for(700us);
  }
  loop.run_for(10ms);
  CHECK(values("P").size() == 10);
}

TEST_CASE_METHOD(StoreRig, "keys are in the order of their bytes, wherever they first differ") {
  const Lines keys = {"a",        "a b", "abcdefg", "abcdefgh", "abcdefghi", "abcdefgh\xc3\xa4",
                      "abcdefgi", "z",   "\xc3\xa4"};
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    REQUIRE(commit(Transaction{}.put("P", *key, "1")));
  }
  Lines listed;
  client->list("P", {.after = "a"}, [&](const Result<Listing>& listing) {
    for (const EntryPtr& entry : listing->entries) listed.push_back(entry->key);
  });
  CHECK(listed == Lines(keys.begin() + 1, keys.end()));
}

TEST_CASE_METHOD(StoreRig,
                 "no write of a token lands after its revocation, even one that is not yet durable") {
  const Principal holder{"vendor", Role::none, {}, {"P"}};
  commit(Transaction{}.put(tokens_topic, "vendor", dump(to_json({holder, hash_of_token("t")})))).value();
  const auto vendor = store->connect(holder);
  submit(Transaction{}.erase(tokens_topic, "vendor"));
  loop.run_for(500us);
  Result<Commit> late;
  vendor->commit(Transaction{}.put("P", "k", "1"), [&](Result<Commit> result) { late = std::move(result); });
  loop.run_for(10ms);
  CHECK(late.error().code == Code::unauthenticated);
}

TEST_CASE_METHOD(StoreRig, "Bounded: on a full IL, a key that is erased and put again makes room once") {
  const std::string value = '"' + std::string(10'000, 'x') + '"';
  REQUIRE(commit(Transaction{}.put("P", "k", value)));
  options.bounds.data_bytes = store->state().bytes();
  restart();
  CHECK(commit(Transaction{}.erase("P", "k").put("P", "k", value)));
  CHECK(commit(Transaction{}.erase("P", "k").put("P", "k", value).put("P", "l", value)).error().code ==
        Code::storage_full);
}

TEST_CASE_METHOD(StoreRig, "Gapless: a watch of PERSISTENT topics lists again if one has become VOLATILE") {
  const Cursor before = store->cursor();
  REQUIRE(commit(Transaction{}.put("P", "k", "1")));
  REQUIRE(
      commit(Transaction{}.erase(topics_topic, "P").put(topics_topic, "P", R"({"durability":"VOLATILE"})")));
  Lines seen;
  const Handle watching = watch({{"*"}, "", before, true}, seen);
  CHECK(seen == Lines{"list again"});
}

TEST_CASE_METHOD(StoreRig, "a watch on a name with a slash is not one on a key") {
  Lines seen;
  const Handle watching = watch({{"P/k"}}, seen);
  REQUIRE(commit(Transaction{}.put("P", "k", "1")));
  CHECK(seen == Lines{"snapshot"});
}

TEST_CASE_METHOD(StoreRig, "a failed append leaves no trace") {
  storage.next_error = Error{Code::storage_full, "full"};
  CHECK(commit(Transaction{}.put("P", "a", "1")).error().code == Code::storage_full);
  REQUIRE(commit(Transaction{}.put("P", "b", "2")));
  restart();
  CHECK(values("P") == Values{{"b", "2"}});
}

TEST_CASE_METHOD(
    StoreRig, "a write that was in doubt and did land is met before the next, whose conditions run again") {
  Lines seen;
  const Handle watching = watch({{"*"}, "k"}, seen);
  REQUIRE(commit(Transaction{}.put("V", "reserve", "0")));
  storage.next_error = Error{Code::in_doubt, "sync failed"};
  CHECK(commit(Transaction{}.put("P", "k", "1")).error().code == Code::in_doubt);
  CHECK(commit(Transaction{}.require("P", "k", Condition::absent).put("V", "k", "2")).error().code ==
        Code::condition_failed);
  CHECK(seen == Lines{"snapshot", "change P/k=1"});
}

TEST_CASE_METHOD(StoreRig, "VOLATILE writes need no append, and their revisions never come again") {
  REQUIRE(commit(Transaction{}.put("V", "k", "0")));
  const std::size_t appends = storage.stored.log.size();
  const Revision last = commit(Transaction{}.put("V", "k", "1"))->cursor.revision;
  CHECK(storage.stored.log.size() == appends);
  restart();
  CHECK(values("V").empty());
  CHECK(commit(Transaction{}.put("P", "k", "1"))->cursor.revision > last);
}

TEST_CASE_METHOD(StoreRig,
                 "Gapless: a pattern covers topics that are made later, and a transaction comes whole") {
  Lines seen;
  Handle watching = watch({{"sb*"}}, seen);
  REQUIRE(commit(Transaction{}
                     .put(topics_topic, "SBOne", "{}")
                     .put("SBOne", "a", "1")
                     .put("P", "x", "1")
                     .put("sbone", "b", "2")));
  REQUIRE(commit(Transaction{}.erase(topics_topic, "sbone")));
  watching = nullptr;
  REQUIRE(commit(Transaction{}.put(topics_topic, "SBTwo", "{}").put("SBTwo", "a", "1")));
  CHECK(seen == Lines{"snapshot", "change SBOne/a=1 SBOne/b=2", "change SBOne/="});
}

TEST_CASE_METHOD(StoreRig, "Gapless: a watch resumes over checkpoints and restarts, or says that it cannot") {
  options = {.history_bytes = 3000, .checkpoint_bytes = 1000};
  restart();
  std::vector<Cursor> cursors;
  cursors.reserve(50);
  for (int i = 0; i < 50; ++i) {
    cursors.push_back(commit(Transaction{}.put("P", "k", std::to_string(i)))->cursor);
  }
  REQUIRE(storage.stored.checkpoint.head > 0);
  restart();
  const auto resumed = [&](const std::string& topic, Cursor cursor) {
    Lines seen;
    const Handle watching = watch({{topic}, "", cursor}, seen);
    return seen;
  };
  CHECK(resumed("P", cursors[47]) == Lines{"change P/k=48", "change P/k=49"});
  CHECK(resumed("P", cursors[0]) == Lines{"list again"});
  CHECK(resumed("V", cursors[49]) == Lines{"list again"});
  CHECK(resumed("P", {cursors[49].epoch + 1, cursors[49].revision}) == Lines{"list again"});
  CHECK(resumed("P", {cursors[49].epoch, 1'000'000}) == Lines{"list again"});
}

TEST_CASE_METHOD(StoreRig, "an idempotency key holds for its stated time, and its receipt is hidden") {
  Lines seen;
  const Handle watching = watch({{"*receipts*"}}, seen);
  const Transaction once = Transaction{.idempotency = {"k"}}.put("P", "a", "1");
  const Revision first = commit(once)->cursor.revision;
  loop.run_for(59min);
  CHECK(commit(once)->outcomes[0].revision == first);
  CHECK(commit(Transaction{}.erase(receipts_topic, "x")).error().code == Code::no_topic);
  loop.run_for(10min);
  CHECK(commit(once)->outcomes[0].revision > first);
  CHECK(seen == Lines{"snapshot"});
}

TEST_CASE_METHOD(StoreRig, "a hook sees pending writes, and a dry run keeps none of its own") {
  rules.topics = {
      {.config = {"Counter"}, .hook = [](Draft& draft, const Operation& operation) -> Result<std::string> {
         draft.put("Counter", operation.key, std::to_string(draft.list("Counter").size()));
         return operation.key;
       }}};
  restart();
  submit(Transaction{}.put("Counter", "a", "0"));
  const auto tried = submit(Transaction{.dry_run = true}.put("Counter", "b", "0"));
  REQUIRE(commit(Transaction{}.put("Counter", "c", "0")));
  CHECK(tried->value()->events.at(0).entry->value == "1");
  CHECK(values("Counter") == Values{{"a", "0"}, {"c", "1"}});
}

TEST_CASE_METHOD(StoreRig,
                 "Atomic and Linearizable: random batches of transactions do what a plain model does") {
  std::mt19937 random(GENERATE(range(1U, 21U)));
  options.checkpoint_bytes = 2000;
  restart();
  Model model;
  for (int round = 0; round < 40; ++round) {
    std::vector<std::pair<Transaction, std::shared_ptr<std::optional<Result<Commit>>>>> sent;
    for (unsigned n = random() % 12; n > 0; --n) {
      const Transaction transaction = random_transaction(random);
      sent.emplace_back(transaction, submit(transaction));
      // Some arrive while an append is under way, and some appends fail.
      if (random() % 2 == 0) loop.run_for(random() % 800 * 1us);
      if (random() % 10 == 0) storage.next_error = Error{Code::storage_full};
    }
    loop.run_for(20ms);
    for (const auto& [transaction, result] : sent) {
      if (!result->value() && result->value().error().code == Code::storage_full) continue;
      const auto next = after(model, transaction);
      REQUIRE(static_cast<bool>(result->value()) == next.has_value());
      model = next.value_or(model);
    }
    if (random() % 8 == 0) restart();
    for (const std::string topic : {"A", "B"}) {
      REQUIRE(values(topic) == (model.contains(topic) ? model[topic] : Values{}));
    }
  }
}

TEST_CASE_METHOD(StoreRig, "a hook that throws fails its transaction alone") {
  const auto broken = [](Draft&, const Operation&) -> Result<std::string> {
    throw std::runtime_error("fault");
  };
  rules.topics = {{.config = {"Broken"}, .hook = broken}};
  restart();
  const auto first = submit(Transaction{}.put("P", "a", "1").put("Broken", "a", "1"));
  CHECK(commit(Transaction{}.put("P", "b", "2")));
  CHECK(first->value().error().code == Code::unavailable);
  CHECK(values("P") == Values{{"b", "2"}});
}

TEST_CASE("patterns") {
  CHECK(matches("a*b*c", "aXbXbc"));
  CHECK(matches("*", ""));
  CHECK_FALSE(matches("ab*ba", "aba"));
  CHECK_FALSE(matches("a", "ab"));
}

}  // namespace af::il
