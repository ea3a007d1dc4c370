#include "backup/topic_file.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "storage/codec.hpp"

namespace af::backup {
namespace {

using Row = storage::Database::Row;

/// With a checksum, since SQLite does not notice a changed byte.
std::string sealed(const EntryPtr& entry) {
  return storage::encode_part("", std::span(&entry, 1));
}

EntryPtr unsealed(std::string_view bytes) {
  return storage::decode_part(bytes).entries.at(0);
}

const std::filesystem::path& existing(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) throw std::runtime_error("it is missing");
  return file;
}

}  // namespace

bool check_format(storage::Database& database, const std::filesystem::path& file) {
  const std::uint64_t found = database.number("PRAGMA user_version");
  if (found <= format) return found != 0;
  throw NewerFormat(fmt::format("{} has the format {}, and this program reads up to {}. Use a newer one",
                                quote(file.string()), found, format));
}

std::string file_name_of(const std::string& topic) {
  // A topic's name has only letters, digits and "-_.". The hash keeps it from being one that Windows
  // reserves.
  std::string name = lower(topic).substr(0, 100);
  std::ranges::replace_if(
      name,
      [](char c) {
        return !is_word({&c, 1}, "-_");
      },
      '_');
  return name + "-" + fingerprint(lower(topic)) + ".db";
}

std::filesystem::path topic_file_in(const std::filesystem::path& set, const std::string& topic) {
  return set / "topics" / file_name_of(topic);
}

bool is_set(const std::filesystem::path& folder) {
  return std::filesystem::is_directory(folder / "topics");
}

void TopicFile::write(const std::filesystem::path& file, const Origin& origin, const Definition& definition,
                      const Writes& writes) {
  storage::Database database(file);
  const bool has_tables = check_format(database, file);
  // No WAL, so that the file alone is whole whenever nothing writes it. EXTRA also syncs the folder.
  database.run("PRAGMA synchronous = EXTRA");
  database.atomically([&] {
    if (!has_tables) {
      database.run("CREATE TABLE topic (about BLOB NOT NULL)");
      database.run("CREATE TABLE entries (key BLOB NOT NULL UNIQUE, entry BLOB NOT NULL)");
      static_assert(format == 1);
      database.run("PRAGMA user_version = 1");
    }
    const Json about = {{"il", origin.il_id},
                        {"epoch", origin.cursor.epoch},
                        {"config", definition.config},
                        {"types", definition.types}};
    database.run("DELETE FROM topic");
    database.run("INSERT INTO topic VALUES (?)",
                 {sealed(std::make_shared<const Entry>(
                     Entry{definition.name, dump(about), origin.cursor.revision, origin.time}))});
    for (const auto& [key, entry] : writes) {
      entry
          ? database.run("INSERT INTO entries VALUES (?, ?) ON CONFLICT DO UPDATE SET entry = excluded.entry",
                         {key, sealed(entry)})
          : database.run("DELETE FROM entries WHERE key = ?", {key});
    }
  });
}

TopicFile::TopicFile(const std::filesystem::path& file) : database_(existing(file)) {
  if (!check_format(database_, file)) return;
  database_.run("SELECT about FROM topic", {}, [&](const Row& row) {
    const EntryPtr entry = unsealed(row.bytes(0));
    const Json about = Json::parse(entry->value);
    origin_ = {about.at("il"), {about.at("epoch"), entry->revision}, entry->time};
    definition_ = {entry->key, about.at("config"), about.at("types")};
  });
}

std::uint64_t TopicFile::count() {
  return is_written() ? database_.number("SELECT count(*) FROM entries NOT INDEXED") : 0;
}

void TopicFile::read(const std::function<void(const EntryPtr&)>& each) {
  if (!is_written()) return;
  std::uint64_t seen = 0;
  std::string last;
  database_.run("SELECT key, entry FROM entries ORDER BY key", {}, [&](const Row& row) {
    const EntryPtr entry = unsealed(row.bytes(1));
    if (entry->key != row.bytes(0) || (seen++ > 0 && entry->key <= last)) {
      throw std::runtime_error("its index is damaged");
    }
    last = entry->key;
    each(entry);
  });
  if (seen != count()) throw std::runtime_error("its index is incomplete");
}

}  // namespace af::backup
