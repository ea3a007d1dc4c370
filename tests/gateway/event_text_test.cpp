#include "gateway/event_text.hpp"

#include <catch2/catch.hpp>

#include "fakes/memory_storage.hpp"

namespace af::gateway {
namespace {

struct EventTextRig {
  /// Gives the transaction's last event.
  Event commit(const Transaction& transaction) {
    Event last;
    const Handle watch = client->watch({{"*"}, "", store.cursor()},
                                       [&](const Result<Update>& update) { last = update->events.back(); });
    client->commit(transaction, [](const Result<Commit>& result) { REQUIRE(result); });
    loop.run_for(std::chrono::milliseconds(10));
    return last;
  }

  std::string spelt(const Event& event, const EventText::Form& form) {
    std::string out;
    return text.write(store, event, form, out) ? out : "unfit";
  }

  test::ManualLoop loop;
  test::MemoryStorage storage{loop};
  il::Store store{loop, storage, {}};
  std::unique_ptr<Client> client = store.connect({"user", il::Role::admin});
  EventText text;
};

}  // namespace

TEST_CASE_METHOD(EventTextRig, "an event that was spelt for one stream keeps each other stream's form") {
  const Event event = commit(Transaction{}.put(il::topics_topic, "T", "{}").put("T", "k", "[1,\n2]"));
  const std::string first = spelt(event, {store.cursor()});
  CHECK_THAT(first, Catch::StartsWith("id: 7-") && Catch::Contains(R"({"key":"k","value":[1, 2],)"));
  CHECK(spelt(event, {store.cursor()}) == first);
  CHECK_THAT(spelt(event, {}), Catch::StartsWith("event: put") && !Catch::Contains("end"));
  CHECK_THAT(spelt(event, {store.cursor(), true}), Catch::Contains(R"({"topic":"T","key")"));
}

TEST_CASE_METHOD(EventTextRig, "a typed event is spelt anew once its type may have changed") {
  const Event event = commit(Transaction{}
                                 .put(il::types_topic, "t.proto",
                                      R"({"proto": "syntax = 'proto3'; message Trip { int32 id = 1; }"})")
                                 .put(il::topics_topic, "T", R"({"dataType": "Trip"})")
                                 .put("T", "k", R"({"id": 5})"));
  const EventText::Form form{store.cursor()};
  CHECK_THAT(spelt(event, form), Catch::Contains(R"("value":{"id":5})"));
  commit(Transaction{}.erase(il::topics_topic, "T"));
  CHECK(spelt(event, form) == "unfit");
}

}  // namespace af::gateway
