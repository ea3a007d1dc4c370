#include "etcd/roster.hpp"

#include "base/json.hpp"

namespace af::etcd {
namespace {

Member parse_member(const std::string& text) {
  const Json value = json_of(text);
  const auto field = [&](std::string_view name) { return text_of(dig(value, name)); };
  return {field("Id"),
          field("Name"),
          field("Url"),
          field("Advertised"),
          field("Version"),
          dig(value, "Reconciles") == true,
          static_cast<Revision>(integer_of(dig(value, "Revision"))),
          dig(value, "HasEngine") == true};
}

}  // namespace

std::string to_text(const Member& member) {
  return dump({{"Id", member.id},
               {"Name", member.name},
               {"Url", member.url},
               {"Advertised", member.advertised},
               {"Version", member.version},
               {"Reconciles", member.reconciles},
               {"Revision", member.revision},
               {"HasEngine", member.has_engine}});
}

void Roster::update(const Pairs& heartbeats, Instant asked, Instant answered) {
  const std::map<std::string, Seen> before = std::exchange(members_, {});
  for (const Pair& heartbeat : heartbeats) {
    Seen seen{parse_member(heartbeat.value), heartbeat.revision, answered};
    if (const auto known = before.find(seen.member.id); known != before.end()) {
      const bool is_same = known->second.beat == seen.beat;
      if (is_same) seen.since = known->second.since;
      seen.has_beaten = !is_same || known->second.has_beaten;
    }
    members_[seen.member.id] = seen;
  }
  asked_ = asked;
}

bool Roster::is_up(const std::string& id) const {
  const auto found = members_.find(id);
  return found != members_.end() && silence_of(found->second) < lease;
}

}  // namespace af::etcd
