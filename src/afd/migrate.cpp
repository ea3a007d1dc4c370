#include "afd/migrate.hpp"

#include <spdlog/spdlog.h>

#include "afd/homes.hpp"
#include "afd/node_note.hpp"
#include "base/text.hpp"
#include "etcd/roster.hpp"
#include "il/no_storage.hpp"
#include "reconcile/hooks.hpp"

namespace af::afd {
namespace {

namespace fs = std::filesystem;

void move_to_etcd(net::EventLoop& loop, const DataFolder& folder, EtcdHome& home) {
  const fs::path file = folder.path() / embedded_file;
  if (!fs::exists(file)) throw std::runtime_error(quote(folder.path().string()) + " holds no IL to move");
  const std::string node = NodeNote::read(folder).node;
  il::Identity identity;
  il::Checkpoint copy;
  {
    const EmbeddedIl il(loop, folder);
    identity = {il.store.id(), il.store.cursor().epoch};
    copy = il.store.copy(false);
  }
  const auto there = home.depot.read();
  const bool is_there = there && !there->taken_by && there->recovered.id == identity.id &&
                        there->position.epoch == identity.epoch && there->position.head == copy.head;
  if (!is_there) install_in_etcd(home, folder, identity, std::move(copy), loop.now());
  NodeNote{node, identity.id}.write(folder);
  for (const char* suffix : {"-wal", "-shm", ""}) {
    if (fs::exists(file.string() + suffix)) {
      fs::rename(file.string() + suffix, file.string() + ".migrated" + suffix);
    }
  }
  sync_path(folder.path());
  spdlog::info("moved the IL to {}. Start afd with --etcd; il.db.migrated can then be deleted", home.name());
}

void need_stopped_nodes(net::EventLoop& loop, EtcdHome& home) {
  etcd::Roster roster;
  roster.update(home.depot.members(), {}, {});
  if (roster.members().empty()) return;
  const Handle wait = loop.after(etcd::lease, [&] { loop.stop(); });
  loop.run();
  roster.update(home.depot.members(), {}, {});
  for (const auto& [id, seen] : roster.members()) {
    if (seen.has_beaten) {
      throw std::runtime_error("the node " + quote(seen.member.name) + " is running. Stop every afd first");
    }
  }
}

void move_to_folder(net::EventLoop& loop, const DataFolder& folder, EtcdHome& home) {
  if (fs::exists(folder.path() / embedded_file)) {
    throw std::runtime_error(quote(folder.path().string()) + " holds an IL already. Give another --data-dir");
  }
  need_stopped_nodes(loop, home);
  auto image = home.depot.read();
  if (!image) throw std::runtime_error(home.name() + " holds no IL to move");
  const NodeNote note = NodeNote::read(folder);
  if (image->taken_by.value_or(note.node) != note.node) {
    throw std::runtime_error("the IL has been moved to another data folder already");
  }
  il::Identity identity{image->recovered.id, image->position.epoch};
  if (note.il_id == identity.id && !image->follows(note.position)) identity.epoch = il::random_epoch();
  il::NoStorage storage(loop, std::move(image->recovered));
  il::Checkpoint copy = il::Store(loop, storage, reconcile::rules()).copy(false);
  keep_secrets(folder, image->secrets);
  install_embedded(loop, folder, identity, std::move(copy), [&] {
    // With its id, this folder can finish the move if it is interrupted.
    note.write(folder);
    if (!home.depot.mark_departed(*image, note.node)) {
      throw std::runtime_error("the IL has changed meanwhile. Stop every afd first");
    }
  });
  fs::remove(folder.path() / NodeNote::file);
  spdlog::info("moved the IL to {}. Start afd without --etcd", quote(folder.path().string()));
}

}  // namespace

void migrate(const Settings& settings) {
  if (settings.etcd.empty()) throw std::runtime_error("afd migrate needs --etcd");
  const DataFolder folder(settings.data_dir, "afd");
  net::EventLoop loop;
  EtcdHome home(loop, settings);
  settings.migrate_to == "etcd" ? move_to_etcd(loop, folder, home) : move_to_folder(loop, folder, home);
}

}  // namespace af::afd
