#include <catch2/catch.hpp>
#include <random>

#include "backup/reader.hpp"
#include "backup/volume.hpp"
#include "backup/writer.hpp"
#include "base/text.hpp"
#include "il/topic.hpp"
#include "support/temp_dir.hpp"

namespace af::backup {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
using Contents = std::map<std::string, std::map<std::string, std::string>>;

Event event_of(Event::Kind kind, const std::string& topic, const std::string& key, std::string value,
               Revision revision) {
  return {kind, topic, std::make_shared<const Entry>(Entry{key, std::move(value), revision})};
}

Event definition_of(const std::string& topic, Revision revision) {
  return event_of(Event::Kind::put, il::topics_topic, topic, to_text(il::TopicConfig{topic}), revision);
}

Contents contents_of(const fs::path& set) {
  Reader reader(set);
  reader.verify();
  CHECK(reader.damage().empty());
  Contents contents;
  for (const Reader::Topic& topic : reader.topics()) {
    if (topic.definition.name == il::topics_topic) continue;
    auto& values = contents[topic.definition.name];
    reader.read(topic.id, [&](const EntryPtr& entry) { values[entry->key] = entry->value; });
  }
  return contents;
}

/// Changes `expected` as the events do.
il::Change random_change(std::minstd_rand& random, Revision revision, Contents& expected) {
  il::Change change{revision};
  for (int i = 0; i < 3; ++i) {
    const std::string topic = "T" + std::to_string(random() % 3);
    const std::string key = std::to_string(random() % 5);
    if (expected.try_emplace(topic).second) change.events.push_back(definition_of(topic, revision));
    const auto kind = random() % 10;
    if (kind == 0) {
      change.events.push_back(event_of(Event::Kind::drop, topic, "", "", revision));
      change.events.push_back(event_of(Event::Kind::erase, il::topics_topic, topic, "", revision));
      expected.erase(topic);
    } else if (kind < 3) {
      change.events.push_back(event_of(Event::Kind::erase, topic, key, "", revision));
      expected[topic].erase(key);
    } else {
      change.events.push_back(
          event_of(Event::Kind::put, topic, key, expected[topic][key] = std::to_string(random()), revision));
    }
  }
  return change;
}

}  // namespace

TEST_CASE("a set reads as of its last transaction, whichever files a checkpoint had reached") {
  const test::TempDir folder;
  const fs::path set = folder.path() / "set";
  const fs::path before = folder.path() / "before";
  std::minstd_rand random(GENERATE(1U, 2U, 3U));
  Contents expected;
  Writer(set).append({"il", {1, 1}}, {{1, {definition_of(il::topics_topic, 1)}}});
  for (Revision revision = 2; revision < 60; ++revision) {
    Writer(set).append({"il", {1, revision}}, {random_change(random, revision, expected)});
    REQUIRE(contents_of(set) == expected);
    if (random() % 3 != 0) continue;
    fs::remove_all(before);
    fs::copy(set, before, fs::copy_options::recursive);
    Writer(set).checkpoint();
    if (random() % 2 == 0) {
      // As after a kill: the old journal, and any mixture of old and new files.
      fs::copy_file(before / Journal::file_name, set / Journal::file_name,
                    fs::copy_options::overwrite_existing);
      for (const fs::directory_entry& file : fs::directory_iterator(before / "topics")) {
        if (random() % 2 == 0) {
          fs::copy_file(file, set / "topics" / file.path().filename(), fs::copy_options::overwrite_existing);
        }
      }
    }
    REQUIRE(contents_of(set) == expected);
    REQUIRE(Reader(set).origin().cursor.revision == revision);
  }
}

TEST_CASE("each topic has a file name of its own that any file system takes") {
  std::set<std::string> names;
  for (const std::string& topic : {std::string("a.b"), std::string("a_b"), std::string("CON"),
                                   std::string(200, 'x'), std::string(199, 'x')}) {
    CHECK(names.insert(file_name_of(topic)).second);
    CHECK(is_word(fs::path(file_name_of(topic)).stem().string(), "-_"));
    CHECK(file_name_of(topic).size() < 128);
  }
  CHECK(file_name_of("Trips") == file_name_of("TRIPS"));
}

TEST_CASE("snapshots are thinned and expire, but the latest two stay") {
  const Time now(1000h);
  const std::vector<SetName> snapshots = {{"expired", now - 200h}, {"first", now - 50h},
                                          {"close", now - 49h},    {"apart", now - 30h},
                                          {"latest", now - 2min},  {"last", now - 1min}};
  CHECK(spare_snapshots(snapshots, now, 12h, 168h) == std::vector<std::string>{"expired", "close"});
  CHECK(spare_snapshots(snapshots, now + 9000h, 12h, 168h).size() == 4);
}

}  // namespace af::backup
