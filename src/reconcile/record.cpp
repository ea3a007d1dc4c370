#include "reconcile/record.hpp"

#include <fmt/format.h>

#include "base/crypto.hpp"
#include "base/text.hpp"

namespace af::reconcile {
namespace {

/// Writes the members that differ from their defaults.
struct Writing {
  Json& object;
  template <class T>
  void operator()(const char* name, const T& value) const {
    if (value != T{}) object[name] = value;
  }
};

struct Reading {
  const Json& object;
  template <class T>
  void operator()(const char* name, T& value) const {
    if (const auto found = object.find(name); found != object.end()) value = found->template get<T>();
  }
};

}  // namespace

#define AF_MEMBER(name) visit(#name, value.name);
#define AF_STORED(Type, ...)                                          \
  void to_json(Json& out, const Type& value) {                        \
    const Writing visit{out = Json::object()};                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AF_MEMBER, __VA_ARGS__)) \
  }                                                                   \
  void from_json(const Json& in, std::type_identity_t<Type>& value) { \
    const Reading visit{in};                                          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AF_MEMBER, __VA_ARGS__)) \
  }

AF_STORED(Stamp, time, revision)
AF_STORED(Pins, image, digest, configs, secrets, credentials)
AF_STORED(Controls, pins, restart, retry, paused, kept)
AF_STORED(Blueprint, revision, spec, pins)
AF_STORED(Tombstone, at, service_id, depends_on)
AF_STORED(Setback, reason, message, task_id, logs)
AF_STORED(Rollout, identity, retry, restart, admitted, from_stable, setback, strikes, revision, since,
          progress, reached)
AF_STORED(Trial, run, since, verdict, milliseconds, message, logs)
AF_STORED(Home, node_id, hostname)
AF_STORED(Record, tombstone, service_id, adopted_from, claimed, homes, restored_at, needs_credentials,
          rollout, trial, stable, stable_revisions, running_revision, restarts, failures, counted)

Stamp stamp_of(Time time, Revision revision) {
  return {time.time_since_epoch().count(), revision};
}

std::string to_text(const Stamp& stamp) {
  return fmt::format("{}-{}", stamp.time, stamp.revision);
}

Stamp parse_stamp(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string> parts = split(text, '-');
  const auto time = parse_number<std::int64_t>(parts.front());
  const auto revision = parse_number<Revision>(parts.back());
  if (parts.size() == 2 && time && revision) return {*time, *revision};
  return {std::numeric_limits<std::int64_t>::max()};
}

std::string identity_of(const Blueprint& blueprint) {
  return fingerprint(dump(dig(blueprint.spec, "TaskTemplate")) + dump(dig(blueprint.spec, "EndpointSpec")) +
                     to_text(blueprint.pins));
}

std::string to_text(const Pins& pins) {
  return dump(pins);
}

std::string to_text(const Controls& controls) {
  return dump(controls);
}

std::string to_text(const Record& record) {
  return dump(record);
}

Pins parse_pins(const Json& stored) {
  return stored.get<Pins>();
}

Controls parse_controls(const EntryPtr& entry) {
  return entry ? json_of(entry->value).get<Controls>() : Controls{};
}

Record parse_record(const EntryPtr& entry) {
  return entry ? json_of(entry->value).get<Record>() : Record{};
}

}  // namespace af::reconcile
