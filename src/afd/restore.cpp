#include "afd/restore.hpp"

#include <spdlog/spdlog.h>

#include "afd/homes.hpp"
#include "backup/reader.hpp"
#include "backup/volume.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "reconcile/credentials.hpp"
#include "reconcile/hooks.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"

namespace af::afd {
namespace {

namespace fs = std::filesystem;
namespace topic = reconcile::topic;

void load(il::State& state, const backup::Reader& set) {
  const auto define = [&](const std::string& name, const std::string& config, Revision revision) {
    if (state.built_in(lower(name)) != nullptr || state.find(lower(name)) != nullptr) return;
    state.restore({il::topics_topic,
                   {std::make_shared<const Entry>(Entry{name, config, revision, set.origin().time, "afd"})}});
  };
  if (const auto* list = set.find(il::topics_topic)) {
    // A topic whose file is damaged stays away, so that nobody takes it for an empty one.
    set.read(list->id, [&](const EntryPtr& entry) {
      if (set.find(entry->key) != nullptr || contains(entry->value, "VOLATILE")) {
        define(entry->key, entry->value, entry->revision);
      }
    });
  }
  for (const backup::Reader::Topic& each : set.topics()) {
    if (each.id == il::topics_id || each.definition.name == il::backups_topic) continue;
    define(each.definition.name, each.definition.config, set.origin().cursor.revision);
    il::Checkpoint::Part part{each.definition.name};
    set.read(each.id, [&](const EntryPtr& entry) { part.entries.push_back(entry); });
    state.restore(part);
  }
  for (const backup::Reader::Topic& each : set.topics()) {
    for (const auto& [file, text] : each.definition.types) {
      if (state.get(il::types_topic, file)) continue;
      state.restore({il::types_topic,
                     {std::make_shared<const Entry>(
                         Entry{file, text, set.origin().cursor.revision, set.origin().time, "afd"})}});
    }
  }
}

/// Nothing of the swarm has been seen yet, and nothing in it may be changed unasked.
void hold_services(il::State& state, Revision revision, Time now) {
  const auto put = [&](const char* list, const std::string& key, std::string value) {
    state.restore(
        {list, {std::make_shared<const Entry>(Entry{key, std::move(value), revision, now, "afd"})}});
  };
  for (const EntryPtr& entry : state.find(lower(topic::desired))->entries) {
    const std::string& name = entry->key;
    reconcile::Record record = reconcile::parse_record(state.get(topic::records, name));
    record.restored_at = revision;
    record.needs_credentials = state.get(il::tokens_topic, reconcile::grant_key(name)) != nullptr;
    put(topic::records, name, to_text(record));
    reconcile::Status status{name};
    status.revision = entry->revision;
    status.state = reconcile::State::accepted;
    put(topic::current, name, to_text(status));
  }
}

/// Tells the persistence service that this epoch was begun on purpose.
void note_restore(il::State& state, std::uint64_t epoch, Revision revision, Time now) {
  const Json note = {{"Epoch", epoch}, {"Revision", revision - 1}};
  state.restore(
      {il::backups_topic,
       {std::make_shared<const Entry>(Entry{backup::restored_key, dump(note), revision, now, "afd"})}});
}

}  // namespace

bool restore(const Settings& settings) {
  net::EventLoop loop;
  const fs::path source = backup::only_set(settings.restore_from, loop.now());
  const DataFolder folder(settings.data_dir, "afd");
  const fs::path file = folder.path() / embedded_file;
  if (fs::exists(file)) {
    throw std::runtime_error(
        quote(file.string()) +
        " is there already. A restore builds a new IL: move that one away, or give another --data-dir");
  }
  backup::Reader set(source);
  set.verify();
  for (const std::string& line : set.damage()) spdlog::error("{}", line);
  if (set.origin().il_id.empty() || (set.find(il::topics_topic) == nullptr && set.damage().empty())) {
    throw std::runtime_error(quote(source.string()) + " is no backup of a whole IL");
  }
  il::State state(reconcile::rules());
  if (set.find(topic::roles) == nullptr) state.seed();
  load(state, set);
  const Revision revision = set.origin().cursor.revision + 1;
  hold_services(state, revision, loop.now());

  const il::Identity identity{set.origin().il_id};
  note_restore(state, identity.epoch, revision, loop.now());
  il::Checkpoint checkpoint{revision, revision, loop.now(), revision, state.parts(false)};
  if (settings.etcd.empty()) {
    install_embedded(loop, folder, identity, std::move(checkpoint));
  } else {
    EtcdHome home(loop, settings);
    install_in_etcd(home, folder, identity, std::move(checkpoint), loop.now());
  }
  spdlog::info(
      "restored revision {} of {} from {}, with {} services. Start afd; afctl get then shows which of them "
      "wait for you",
      set.origin().cursor.revision, format_time(set.origin().time), quote(source.string()),
      state.find(lower(topic::desired))->entries.size());
  return set.damage().empty();
}

}  // namespace af::afd
