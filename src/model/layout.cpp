#include "model/layout.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::model {
namespace {

constexpr std::array<std::pair<const char*, std::uint64_t Head::*>, 11> head_numbers = {{
    {"next", &Head::next},
    {"folded", &Head::folded},
    {"unfolded", &Head::unfolded},
    {"incarnation", &Head::incarnation},
    {"generation", &Head::generation},
    {"since", &Head::since},
    {"base", &Head::base},
    {"cancelled", &Head::cancelled},
    {"cancelledSince", &Head::cancelled_since},
    {"cancelledBefore", &Head::cancelled_before},
    {"lost", &Head::lost},
}};

}  // namespace

std::string to_text(const Head& head) {
  std::string text = fmt::format(R"({{"format":{},"lastAuthor":{})", format, json_string(head.last_author));
  for (const auto& [name, member] : head_numbers) {
    fmt::format_to(std::back_inserter(text), ",\"{}\":{}", name, head.*member);
  }
  return text + (head.outer.empty() ? "" : ",\"outer\":" + dump(head.outer)) + "}";
}

Head parse_head(std::string_view text) {
  const Json stored = json_of(text);
  if (integer_of(dig(stored, "format")) > format) {
    throw Exception({Code::conflict, "The sandbox is stored in a newer format than this program reads."});
  }
  Head head{.last_author = text_of(dig(stored, "lastAuthor"))};
  for (const auto& [name, member] : head_numbers) {
    head.*member = static_cast<std::uint64_t>(integer_of(dig(stored, name)));
  }
  for (const Json& id : dig(stored, "outer")) head.outer.push_back(static_cast<Id>(integer_of(id)));
  return head;
}

std::string Sandbox::store() const {
  return store_topic(root, persisted);
}

std::string Sandbox::head_key() const {
  return std::string(head_prefix) + lower(id);
}

std::string Sandbox::snapshot_prefix(const Head& head) const {
  return fmt::format("snapshot/{}/{}:", lower(id), head.generation);
}

std::string Sandbox::index_prefix(const Head& head) const {
  return fmt::format("touched/{}/{}:", lower(id), head.incarnation);
}

bool is_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && is_word(name, "-_.");
}

std::string list_topic(const std::string& root) {
  return std::string(list_prefix) + root;
}

std::string commands_topic(const std::string& root) {
  return "SBMgmtCommands" + root;
}

std::string notifications_topic(const std::string& root) {
  return "SBMgmtNotifications" + root;
}

std::string rights_topic(const std::string& root) {
  return "SBRights" + root;
}

std::string store_topic(const std::string& root, bool persisted) {
  return (persisted ? "SBSnapshots" : "SBScratch") + root;
}

Sandbox listed_sandbox(const std::string& root, const Entry& entry) {
  const Json listed = json_of(entry.value);
  const std::string& basis = text_of(dig(listed, "basisSandbox"));
  return {root, entry.key, dig(listed, "persisted") != false, equal_ignoring_case(basis, root) ? "" : basis};
}

std::string key_of(Id id) {
  return fmt::format("{:016}", id);
}

std::optional<Id> id_in(std::string_view key) {
  return key.size() == 16 ? parse_number<Id>(key) : std::nullopt;
}

}  // namespace af::model
