#include "storage/sqlite.hpp"

#include <catch2/catch.hpp>

#include "net/event_loop.hpp"
#include "storage/codec.hpp"
#include "storage/database.hpp"
#include "support/temp_dir.hpp"

namespace af::storage {
namespace {

EntryPtr entry_at(Revision revision, std::size_t size = 1) {
  return std::make_shared<const Entry>(
      Entry{"k" + std::to_string(revision), std::string(size, '7'), revision, Time(Time::duration(5)), "me"});
}

il::Batch batch_at(Revision revision) {
  return {revision, 99, {{revision, {{Event::Kind::put, "T", entry_at(revision)}}}}};
}

struct SqliteRig {
  il::Recovered reopen() {
    storage = nullptr;
    storage = open_sqlite(loop, file);
    return storage->recover();
  }

  il::AppendResult append(Revision expected, Revision head) {
    il::AppendResult result;
    storage->append(expected, batch_at(head), [&](il::AppendResult outcome) {
      result = std::move(outcome);
      loop.stop();
    });
    loop.run();
    return result;
  }

  void checkpoint(Revision head, Revision floor) {
    const std::vector<EntryPtr> entries(10, entry_at(1, 100'000));
    storage->checkpoint({head, 99, {}, floor, {{"Empty"}, {"T", entries}}}, [&](const Result<>& result) {
      CHECK(result);
      loop.stop();
    });
    loop.run();
  }

  test::TempDir folder;
  std::filesystem::path file = folder.path() / "il.db";
  net::EventLoop loop;
  std::unique_ptr<il::Storage> storage;
};

}  // namespace

TEST_CASE_METHOD(SqliteRig, "an append is conditional on the head") {
  const il::Recovered fresh = reopen();
  CHECK(std::holds_alternative<il::Appended>(append(0, 2)));
  CHECK(std::holds_alternative<il::Appended>(append(2, 3)));
  CHECK(std::get<il::Overtaken>(append(2, 4)).missed.at(0).head == 3);
  const il::Recovered again = reopen();
  CHECK(std::tuple(again.id, again.epoch, again.log.size()) == std::tuple(fresh.id, fresh.epoch, 2));
}

TEST_CASE_METHOD(SqliteRig, "a checkpoint replaces the one before, and the log up to its floor") {
  reopen();
  for (Revision head = 1; head <= 5; ++head) append(head - 1, head);
  checkpoint(4, 2);
  CHECK(reopen().log.size() == 3);
  checkpoint(5, 9);
  const il::Recovered recovered = reopen();
  std::size_t entries = 0;
  for (const il::Checkpoint::Part& part : recovered.checkpoint.parts) entries += part.entries.size();
  CHECK(std::tuple(recovered.checkpoint.head, entries) == std::tuple(5, 10));
  CHECK(Database(file).number("SELECT count(*) FROM checkpoint") == recovered.checkpoint.parts.size());
  CHECK(Database(file).number("SELECT count(*) FROM log") == 1);
  CHECK(std::holds_alternative<il::Appended>(append(5, 6)));

  Database(file).run("DELETE FROM checkpoint WHERE piece = (SELECT max(piece) FROM checkpoint)");
  CHECK_THROWS_WITH(reopen(), Catch::Contains("incomplete"));
}

TEST_CASE_METHOD(SqliteRig, "the database of another program is left alone") {
  Database(file).run("CREATE TABLE theirs (x)");
  CHECK_THROWS_WITH(reopen(), Catch::Contains("some other program"));
}

TEST_CASE("format 1 of a batch stays as it is") {
  using namespace std::string_literals;
  const std::string bytes =
      "\x08\x02\x10\x63\x1a\x14\x12\x01T\x1a\x0f\x0a\x02k2\x12\x01"
      "7\x18\x02\x20\x05\x2a\x02me"s +
      "\x76\xb7\x4c\xd8";
  CHECK(encode_batch(batch_at(2)) == bytes);
  const Entry entry = *decode_batch(bytes).changes.at(0).events.at(0).entry;
  CHECK(std::tuple(entry.key, entry.value, entry.revision, entry.time.time_since_epoch().count(),
                   entry.writer) == std::tuple("k2", "7", 2, 5, "me"));
  CHECK_THROWS(decode_batch(bytes.substr(1)));
  CHECK_THROWS(decode_batch(""));
}

}  // namespace af::storage
