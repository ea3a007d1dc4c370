#include "backup/journal.hpp"

#include "base/json.hpp"
#include "storage/codec.hpp"

namespace af::backup {

Journal::Journal(const std::filesystem::path& folder) : database_(folder / file_name) {
  if (!check_format(database_, folder / file_name)) {
    database_.run("PRAGMA journal_mode = WAL");
    database_.atomically([&] {
      database_.run("CREATE TABLE head (il BLOB, epoch INTEGER, revision INTEGER, time INTEGER)");
      database_.run("CREATE TABLE topics (names BLOB)");
      database_.run("CREATE TABLE changes (batch BLOB NOT NULL)");
      database_.run("INSERT INTO head VALUES ('', 0, 0, 0)");
      database_.run("INSERT INTO topics VALUES ('{}')");
      static_assert(format == 1);
      database_.run("PRAGMA user_version = 1");
    });
  }
  database_.allow_checkpoint_on_close();
  database_.run("PRAGMA synchronous = FULL");
  database_.run("PRAGMA secure_delete = OFF");
  database_.run("SELECT il, epoch, revision, time, names FROM head, topics", {},
                [&](const storage::Database::Row& row) {
                  origin_ = {std::string(row.bytes(0)),
                             {row.number(1), row.number(2)},
                             Time(Time::duration(row.number(3)))};
                  topics_ = Json::parse(row.bytes(4)).get<Files>();
                });
}

std::vector<il::Change> Journal::changes() {
  std::vector<il::Change> all;
  database_.run("SELECT batch FROM changes ORDER BY rowid", {}, [&](const storage::Database::Row& row) {
    std::ranges::move(storage::decode_batch(row.bytes(0)).changes, std::back_inserter(all));
  });
  return all;
}

void Journal::append(const Origin& origin, std::vector<il::Change> changes) {
  database_.atomically([&] {
    if (!changes.empty()) {
      database_.run("INSERT INTO changes VALUES (?)",
                    {storage::encode_batch({.changes = std::move(changes)})});
    }
    database_.run("UPDATE head SET il = ?, epoch = ?, revision = ?, time = ?",
                  {origin.il_id, origin.cursor.epoch, origin.cursor.revision,
                   static_cast<std::uint64_t>(origin.time.time_since_epoch().count())});
  });
  origin_ = origin;
}

void Journal::checkpointed(Files topics) {
  database_.atomically([&] {
    database_.run("DELETE FROM changes");
    if (topics != topics_) database_.run("UPDATE topics SET names = ?", {dump(topics)});
  });
  topics_ = std::move(topics);
}

}  // namespace af::backup
