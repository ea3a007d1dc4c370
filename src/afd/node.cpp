#include "afd/node.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "reconcile/hooks.hpp"

namespace af::afd {

Node::Node(net::EventLoop& loop, const Settings& settings, const DataFolder& folder,
           const il::StoreOptions& options, reconcile::OwnPorts own_ports)
    : loop_(loop),
      folder_(folder),
      note_(NodeNote::read(folder)),
      home_(loop, settings),
      upkeep_(loop, home_.client, home_.layout) {
  if (std::filesystem::exists(folder.path() / embedded_file)) {
    throw std::runtime_error(
        quote(folder.path().string()) +
        " holds an embedded IL. Move it with afd migrate --to etcd, or give another --data-dir");
  }
  etcd::Image image = wait_for_image();
  keep_secrets(folder, image.secrets);
  secrets_revision_ = image.secrets_revision;
  note_ = {note_.node, image.recovered.id, image.position, digest_of(folder.secret("admin.token"))};
  note_.write(folder);
  log_.emplace(
      loop, home_.client, upkeep_, home_.layout, note_.node, std::move(image.recovered), image.position,
      etcd::Log::Listener{std::bind_front(&Node::note_contact, this), std::bind_front(&Node::outdate, this)});
  store_.emplace(loop, *log_, reconcile::rules(std::move(own_ports)), options);
}

Node::~Node() {
  // Dropping such a future waits for it, here and as a member.
  writing_ = {};
  keep_note();
}

etcd::Image Node::wait_for_image() {
  // Nothing is under way that a sudden end could harm.
  const Handle signals = loop_.on_termination([] { std::_Exit(0); });
  for (std::string told;;) {
    std::string trouble;
    try {
      if (auto image = try_for_image()) return std::move(*image);
    } catch (const Exception& failure) {
      if (failure.error.code == Code::forbidden) throw;
      if (failure.error.code == Code::storage_full) upkeep_.make_room();
      trouble = failure.what();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("cannot use {}: {}", home_.name(), error.what()));
    }
    if (!trouble.empty() && std::exchange(told, trouble) != trouble) {
      spdlog::warn("waiting for etcd: {}", trouble);
    }
    const Handle pause =
        loop_.after(std::chrono::milliseconds(trouble.empty() ? 0 : 500), [this] { loop_.stop(); });
    loop_.run();
  }
}

/// Gives nothing if it has changed something, or another node has.
std::optional<etcd::Image> Node::try_for_image() {
  auto image = home_.depot.read();
  if (!image) {
    if (!note_.il_id.empty()) {
      throw std::runtime_error(fmt::format(
          "it is empty, but this node has served an IL. Check --etcd-prefix, or restore the IL. To "
          "begin a new one, delete {} in the data folder",
          NodeNote::file));
    }
    if (home_.depot.found({}, secrets_of(folder_, loop_.now())) || home_.depot.read()) return std::nullopt;
    throw Exception({Code::unavailable,
                     "another afd is setting the IL up; if that was afd migrate or restore and has failed, "
                     "run it again"});
  }
  if (image->taken_by) throw std::runtime_error("afd migrate has moved its IL to a data folder");
  if (note_.il_id.empty()) return image;
  if (image->recovered.id != note_.il_id) {
    // To join would replace the folder's keys, which a restore of the other IL needs.
    throw std::runtime_error(fmt::format(
        "it holds another IL than this node has served. Check --etcd-prefix. To join that one, and "
        "take its keys, delete {} in the data folder",
        NodeNote::file));
  }
  if (!image->follows(note_.position)) {
    if (home_.depot.begin_epoch(*image, note_.position.head)) {
      spdlog::warn(
          "etcd has gone back from revision {} to {}, as by a restored snapshot. Clients will list again",
          note_.position.head, image->position.head);
    }
    return std::nullopt;
  }
  const std::string token = folder_.secret("admin.token");
  if (note_.token_digest.empty() || digest_of(token) == note_.token_digest ||
      image->secrets["admin.token"] == token + '\n') {
    return image;
  }
  image->secrets["admin.token"] = token + '\n';
  home_.depot.store(image->secrets);
  spdlog::info("admin.token has changed here, and so for all nodes");
  return std::nullopt;
}

void Node::start(Listener listener) {
  listener_ = std::move(listener);
  const auto on_reading = [this](std::int64_t secrets_revision) {
    if (secrets_revision != secrets_revision_) return outdate("the cluster's secrets have changed");
    if (loop_.instant() - noted_ > std::chrono::seconds(1)) keep_note();
    listener_.on_roster();
  };
  heartbeat_.emplace(loop_, home_.client, upkeep_, home_.layout,
                     etcd::Heartbeat::Listener{listener_.describe_self, on_reading});
}

void Node::note_contact(const Result<>& contact) const {
  if (contact) return spdlog::info("etcd answers again");
  spdlog::error("{} Until it answers, reads and writes fail, and services are left alone",
                contact.error().message);
  listener_.on_cut_off();
}

void Node::outdate(const std::string& why) const {
  spdlog::warn("{}; reading the IL anew", why);
  listener_.on_outdated();
}

void Node::keep_note() {
  noted_ = loop_.instant();
  if (writing_.valid() && writing_.wait_for(Duration{}) != std::future_status::ready) return;
  if (std::exchange(note_.position, log_->position()) == log_->position()) return;
  // Not on the loop: a disk that stalls would hold up all clients, and cost the lease.
  writing_ = std::async(std::launch::async, [&folder = folder_, note = note_] {
    try {
      note.write(folder);
    } catch (const std::exception& error) {
      spdlog::warn("{}", error.what());
    }
  });
}

}  // namespace af::afd
