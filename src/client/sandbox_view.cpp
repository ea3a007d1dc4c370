#include <algorithm>

#include "af/sandbox.hpp"
#include "base/text.hpp"
#include "client/changing.hpp"
#include "model/layer.hpp"

namespace af {
namespace {

/// A sandbox and all beneath it, the root first.
struct Chain {
  void apply(const Event& event) {
    const Entry& entry = *event.entry;
    const std::string_view text = event.kind == Event::Kind::put ? entry.value : std::string_view();
    for (std::size_t i = 0; i < sandboxes.size(); ++i) {
      if (equal_ignoring_case(event.topic, sandboxes[i].change_sets())) {
        if (event.kind == Event::Kind::drop) layers[i].forget_change_sets_before(UINT64_MAX);
        if (const auto id = model::id_in(entry.key)) layers[i].set_change_set(*id, text);
      } else if (!equal_ignoring_case(event.topic, sandboxes[i].store())) {
        continue;
      } else if (entry.key == sandboxes[i].head_key()) {
        if (text.empty()) {
          throw Exception({Code::not_found, "The sandbox " + sandboxes[i].label() + " was removed."});
        }
        const model::Head before = std::exchange(heads[i], model::parse_head(text));
        if (before.generation != heads[i].generation) layers[i].forget_snapshot();
        layers[i].forget_change_sets_before(heads[i].folded);
      } else if (entry.key.starts_with("snapshot/")) {
        const std::string prefix = sandboxes[i].snapshot_prefix(heads[i]);
        if (entry.key.starts_with(prefix)) layers[i].set_snapshot(entry.key.substr(prefix.size()), text);
      }
    }
  }

  std::vector<model::Sandbox> sandboxes;
  std::vector<model::Head> heads;
  std::vector<model::Layer> layers;
  /// It is read in several calls, and is one state only once the watch from `read_from` has got to
  /// `read_until`.
  Cursor read_from;
  Revision read_until = 0;
};

std::vector<model::Sandbox> lineage(const Listing& listed, const std::string& root,
                                    const std::string& sandbox) {
  std::vector<model::Sandbox> sandboxes;
  for (std::string id = equal_ignoring_case(sandbox, root) ? "" : sandbox; !id.empty();
       id = sandboxes.back().basis) {
    const auto found = std::ranges::find_if(
        listed.entries, [&](const EntryPtr& entry) { return equal_ignoring_case(entry->key, id); });
    if (found == listed.entries.end() || sandboxes.size() > listed.entries.size()) {
      throw Exception({Code::not_found, "The root " + root + " has no sandbox " + quote(id) + ".", "", id});
    }
    sandboxes.push_back(model::listed_sandbox(root, **found));
  }
  sandboxes.push_back({root});
  std::ranges::reverse(sandboxes);
  return sandboxes;
}

/// It reads the snapshots and what follows them, and nothing of the history before.
std::shared_ptr<Chain> read_chain(Il& il, const std::string& root, const std::string& sandbox) {
  const Listing listed = il.list(model::list_topic(root)).value();
  auto chain =
      std::make_shared<Chain>(Chain{.sandboxes = lineage(listed, root, sandbox), .read_from = listed.cursor});
  chain->heads.resize(chain->sandboxes.size());
  chain->layers.resize(chain->sandboxes.size());
  const auto head_of = [&](const model::Sandbox& each) {
    const auto head = il.get(each.store(), each.head_key());
    return head || head.error().code != Code::not_found ? head.value() : nullptr;
  };
  for (std::size_t i = 0; i < chain->sandboxes.size(); ++i) {
    const model::Sandbox& each = chain->sandboxes[i];
    if (const EntryPtr head = head_of(each)) chain->heads[i] = model::parse_head(head->value);
    const model::Head& head = chain->heads[i];
    for (const auto& [topic, range] :
         {std::pair(each.store(), Range{each.snapshot_prefix(head)}),
          std::pair(each.change_sets(),
                    Range{.after = head.folded == 0 ? "" : model::key_of(head.folded - 1)})}) {
      const Listing part = il.list(topic, range).value();
      for (const EntryPtr& entry : part.entries) chain->apply({Event::Kind::put, topic, entry});
    }
  }
  for (const model::Sandbox& each : chain->sandboxes) {
    if (const EntryPtr head = head_of(each)) chain->read_until = std::max(chain->read_until, head->revision);
  }
  return chain;
}

}  // namespace

class SandboxView::Copy : public client::Changing, public std::enable_shared_from_this<Copy> {
 public:
  Copy(Il il, std::string root, std::string sandbox)
      : il_(std::move(il)), root_(std::move(root)), sandbox_(std::move(sandbox)) {}

  /// Among the callbacks, like all that writes here.
  void begin() {
    guarded([this] {
      watch_ = nullptr;
      const std::shared_ptr<Chain> chain = read_chain(il_, root_, sandbox_);
      WatchRequest request{.after = chain->read_from};
      for (const model::Sandbox& each : chain->sandboxes) {
        for (const std::string& topic : {each.change_sets(), each.store()}) {
          if (std::ranges::count(request.topics, topic) == 0) request.topics.push_back(topic);
        }
      }
      take(chain, Update{chain->read_from});
      watch_ = il_.watch(request, [weak = weak_from_this(), chain](const Result<Update>& update) {
        const auto self = weak.lock();
        if (!self) return;
        !update&& update.error().code == Code::list_again
            ? self->begin()
            : self->guarded([&] { self->take(chain, update.value()); });
      });
    });
  }

  /// Null until the first state.
  std::shared_ptr<const Chain> shown;

 private:
  void take(const std::shared_ptr<Chain>& chain, const Update& update) {
    const auto lock = change();
    for (const Event& event : update.events) chain->apply(event);
    if (update.cursor.revision >= chain->read_until) shown = chain;
  }

  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const Exception& failure) {
      watch_ = nullptr;
      const auto lock = change();
      status = failure.error;
    }
  }

  Il il_;
  std::string root_;
  std::string sandbox_;
  Handle watch_;
};

Result<SandboxView> SandboxView::open(const Il& il, const std::string& root, const std::string& sandbox) {
  SandboxView view;
  const auto copy = view.copy_ = std::make_shared<Copy>(il, root, sandbox);
  const Handle start = Il(il).after({}, [copy] { copy->begin(); });
  const auto is_shown = [&] {
    const std::lock_guard lock(copy->mutex);
    return copy->shown != nullptr;
  };
  if (auto waited = copy->wait_until(is_shown, std::chrono::minutes(5)); !waited) return waited.error();
  return view;
}

std::optional<std::string> SandboxView::get(const std::string& object, const std::string& attribute) const {
  const std::lock_guard lock(copy_->mutex);
  const std::string* value = model::value_in(copy_->shown->layers, model::normal_object(object), attribute);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

SandboxView::State SandboxView::state() const {
  const std::lock_guard lock(copy_->mutex);
  return {copy_->shown->heads.back().next, model::objects_of(copy_->shown->layers)};
}

std::uint64_t SandboxView::next_change_set_id() const {
  const std::lock_guard lock(copy_->mutex);
  return copy_->shown->heads.back().next;
}

std::vector<SandboxView::Change> SandboxView::changes() const {
  const std::lock_guard lock(copy_->mutex);
  const std::span<const model::Layer> layers = copy_->shown->layers;
  std::vector<Change> changes;
  for (const model::Command* command : layers.back().combined()) {
    constexpr std::array words = {"set", "create", "delete"};
    const std::string* before =
        model::value_in(layers.first(layers.size() - 1), command->object, command->attribute);
    changes.push_back({words.at(static_cast<std::size_t>(command->kind)),
                       command->object.empty() ? "/" : command->object, command->attribute,
                       before != nullptr ? *before : "", command->value});
  }
  return changes;
}

Result<> SandboxView::wait_until(const std::function<bool()>& condition,
                                 std::chrono::milliseconds patience) const {
  return copy_->wait_until(condition, patience);
}

Result<> SandboxView::status() const {
  const std::lock_guard lock(copy_->mutex);
  return copy_->status;
}

}  // namespace af
