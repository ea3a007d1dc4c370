#include "model/layer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::model {

std::string snapshot_text(Stamp stamp, const Command& command) {
  return fmt::format("[{},{},{}]", stamp.first, stamp.second, command.text);
}

void Layer::set_snapshot(const std::string& target, std::string_view text) {
  if (const auto earlier = by_snapshot_key_.extract(target)) versions_.erase(earlier.mapped());
  const std::vector<RawMember> parts = raw_members(text);
  auto command = parts.size() == 3 ? parse_command(parts[2].text) : Error{};
  if (!command) return;
  const Stamp stamp(parse_number<Id>(parts[0].text).value_or(0),
                    parse_number<std::size_t>(parts[1].text).value_or(0));
  by_snapshot_key_[target] = versions_.emplace(std::tuple(target, stamp, true), std::move(*command)).first;
}

void Layer::set_change_set(Id id, std::string_view text) {
  if (const auto earlier = by_change_set_.extract(id)) {
    for (const auto& version : earlier.mapped()) versions_.erase(version);
  }
  auto commands = parse_commands(text);
  for (std::size_t i = 0; commands && i < commands->size(); ++i) {
    std::tuple key((*commands)[i].target(), Stamp(id, i), false);
    by_change_set_[id].push_back(versions_.emplace(std::move(key), std::move((*commands)[i])).first);
  }
}

void Layer::forget_change_sets_before(Id id) {
  while (!by_change_set_.empty() && by_change_set_.begin()->first < id) {
    set_change_set(by_change_set_.begin()->first, {});
  }
}

void Layer::forget_snapshot() {
  for (const auto& [target, version] : std::exchange(by_snapshot_key_, {})) versions_.erase(version);
}

const Layer::Versions::value_type* Layer::latest(const std::string& target) const {
  const auto after = versions_.upper_bound({target, Stamp(UINT64_MAX, SIZE_MAX), true});
  return after != versions_.begin() && std::get<0>(std::prev(after)->first) == target ? &*std::prev(after)
                                                                                      : nullptr;
}

bool Layer::is_deleted_after(const std::string& object, std::optional<Stamp> stamp) const {
  return std::ranges::any_of(deletions_of(object), [&](const std::string& target) {
    const auto* deletion = latest(target);
    return deletion != nullptr && (!stamp || std::get<1>(deletion->first) > *stamp);
  });
}

std::vector<const Command*> Layer::combined() const {
  std::vector<std::pair<Stamp, const Command*>> kept;
  for (auto at = versions_.begin(); at != versions_.end(); ++at) {
    const auto& [target, stamp, is_folded] = at->first;
    const bool is_latest = std::next(at) == versions_.end() || std::get<0>(std::next(at)->first) != target;
    if (is_latest && !is_deleted_after(at->second.object, stamp)) kept.emplace_back(stamp, &at->second);
  }
  std::ranges::sort(kept);
  std::vector<const Command*> commands;
  commands.reserve(kept.size());
  for (const auto& [stamp, command] : kept) commands.push_back(command);
  return commands;
}

Layer::Finding Layer::find(const std::string& object, const std::string& attribute) const {
  const auto* set = latest(Command{Command::Kind::set, object, attribute}.target());
  if (is_deleted_after(object, set != nullptr ? std::optional(std::get<1>(set->first)) : std::nullopt)) {
    return {true};
  }
  return {set != nullptr, set != nullptr ? &set->second.value : nullptr};
}

Objects objects_of(std::span<const Layer> layers) {
  Objects objects;
  for (const Layer& layer : layers) {
    for (const Command* command : layer.combined()) {
      const std::string name = command->object.empty() ? "/" : command->object;
      if (command->kind == Command::Kind::set) objects[name][command->attribute] = command->value;
      if (command->kind == Command::Kind::create) objects[name];
      if (command->kind != Command::Kind::erase) continue;
      objects.erase(name);
      // The character after the slash is 0.
      objects.erase(objects.lower_bound(beneath(command->object)),
                    objects.lower_bound(command->object + "0"));
    }
  }
  return objects;
}

const std::string* value_in(std::span<const Layer> layers, const std::string& object,
                            const std::string& attribute) {
  for (std::size_t i = layers.size(); i > 0; --i) {
    if (const Layer::Finding found = layers[i - 1].find(object, attribute); found.is_final) {
      return found.value;
    }
  }
  return nullptr;
}

}  // namespace af::model
