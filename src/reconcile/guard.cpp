#include "reconcile/guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "reconcile/claims.hpp"
#include "reconcile/revise.hpp"
#include "reconcile/topics.hpp"
#include "spec/privilege.hpp"
#include "spec/schema.hpp"

namespace af::reconcile {
namespace {

using spec::Kind;

Error out_of_reach(const il::Principal& writer, Kind kind, const std::string& name, const Claim& claim) {
  std::vector<std::string> held;
  if (!writer.stacks.empty()) held.push_back("the stacks " + join(writer.stacks));
  if (!writer.services.empty()) held.push_back("the services " + join(writer.services));
  return {
      Code::forbidden,
      fmt::format("The {} {} is in {}, but {} is held to {}.", lower(name_of(kind)), name,
                  claim.stack.empty() ? "no stack" : holder_text(claim), writer.name, join(held, " and ")),
      "", name};
}

class Guard {
 public:
  Guard(il::Draft& draft, std::set<std::int64_t> own_ports)
      : draft_(draft), writer_(draft.writer()), own_ports_(std::move(own_ports)) {}

  Result<> check_service(const std::string& name) {
    if (draft_.get(topic::roles, name)) return refusal(name, "holds a role, so only an admin may write it");
    const EntryPtr before = draft_.before(topic::desired, name);
    const EntryPtr after = draft_.get(topic::desired, name);
    bool was_adopted = false;
    if (before) {
      auto old = read_document(Kind::service, before->value, name);
      if (!old) return refusal(name, "has a spec that this afd cannot read, so only an admin may change it");
      was_adopted = old->normal.erase("Adopt") > 0;
      if (auto checked = check_spec(*old, false); !checked) {
        checked.error().message = "As it stands, only an admin may change it. " + checked.error().message;
        return checked;
      }
    }
    if (!after) return {};
    auto next = read_document(Kind::service, after->value, name);
    if (!next) return next.error();
    if (was_adopted) next->normal.erase("Adopt");
    // Being allowed a name does not allow moving it into a stack, whose secrets it could then use.
    const Claim holder = claim_of(*next);
    if (claim_before(name_of(Kind::service), name) != holder && !reaches(writer_, name, holder)) {
      return out_of_reach(writer_, Kind::service, name, holder);
    }
    return check_spec(*next, true);
  }

  Result<> check_object(Kind kind, const std::string& name) {
    const EntryPtr after = draft_.get(topic::of(kind), name);
    for (const EntryPtr& entry : {draft_.before(topic::of(kind), name), after}) {
      if (!entry || kind == Kind::secret) continue;
      const auto document = read_document(kind, entry->value, name);
      if (auto allowed = document ? check_fields(*document) : document.error(); !allowed) return allowed;
    }
    if (!after) {
      removed_.emplace(name_of(kind), name);
      return {};
    }
    const std::optional<Claim> before = claim_before(name_of(kind), name);
    const Claim claim = *parse_claim(draft_.get(topic::claims, claim_key(name_of(kind), name)));
    if (claim.privileged) {
      return Error{
          Code::forbidden,
          fmt::format("The {} {} serves a service that only an admin may write.", lower(name_of(kind)), name),
          "", name};
    }
    if (!reaches(writer_, name, claim)) return out_of_reach(writer_, kind, name, claim);
    if (before && before->stack != claim.stack) {
      return Error{Code::forbidden,
                   fmt::format("The {} {} belongs to {}. Only an admin may move it.", lower(name_of(kind)),
                               name, holder_text(*before)),
                   "", name};
    }
    const bool is_known = draft_.before(topic::of(kind), name) != nullptr;
    const bool has_prefix = claim == Claim{} ? contains(name, "_") : name.starts_with(prefix_for(claim));
    if (is_known || has_prefix) return {};
    return Error{
        Code::forbidden,
        fmt::format("The name of the {} {} must begin with {}. Only an admin may give it another.",
                    lower(name_of(kind)), name,
                    claim == Claim{} ? "its stack's or service's, and \"_\"" : quote(prefix_for(claim))),
        "", name};
  }

  /// A name that is left without its declaration could come to mean what another declares.
  Result<> check_removals() {
    for (const EntryPtr& entry : removed_.empty() ? std::vector<EntryPtr>{} : draft_.list(topic::desired)) {
      const auto service = read_document(Kind::service, entry->value, entry->key);
      for (const auto& thing : service ? things_used_by(service->normal) : decltype(things_used_by({})){}) {
        if (!removed_.contains(thing)) continue;
        return Error{Code::conflict,
                     fmt::format("The {} {} is still used by the service {}.", lower(thing.first),
                                 thing.second, entry->key),
                     "", thing.second};
      }
    }
    return {};
  }

 private:
  static Error refusal(const std::string& service, const std::string& why) {
    return {Code::forbidden, fmt::format("The service {} {}.", service, why), "", service};
  }

  static Result<> check_fields(const spec::Document& document) {
    const auto allowed = spec::check_unprivileged(document);
    if (allowed) return {};
    return Error{Code::forbidden,
                 fmt::format("The {} {} has {}, which only an admin may write.",
                             lower(name_of(document.kind)), document.name, allowed.error().message),
                 "", document.name};
  }

  std::optional<Claim> claim_before(std::string_view sort, const std::string& name) {
    return parse_claim(draft_.before(topic::claims, claim_key(sort, name)));
  }

  Result<> check_rights_given(const spec::Document& service) const {
    for (const auto& [verb, own] : {std::pair("Read", &writer_.read), std::pair("Write", &writer_.write)}) {
      for (const std::string& pattern : texts_of(dig(service.normal, "Topics", verb))) {
        // A service's token is held to nothing, so it would reach further than the writer's.
        const bool widens = writer_.is_held() && il::reaches_framework(draft_.committed(), lower(pattern));
        if (!widens && il::includes(draft_.committed(), *own, lower(pattern))) continue;
        return refusal(service.name, fmt::format("has {} in Topics.{}, which is more than {} may give",
                                                 quote(pattern), verb, writer_.name));
      }
    }
    return {};
  }

  /// Whoever publishes afd's port is sent its clients' tokens.
  Result<> check_ports(const spec::Document& service) const {
    for (const Json& port : dig(service.normal, "EndpointSpec", "Ports")) {
      const std::int64_t published = integer_of(dig(port, "PublishedPort"));
      if (!own_ports_.contains(published)) continue;
      return refusal(service.name,
                     fmt::format("has EndpointSpec.Ports.PublishedPort {}, which is afd's own", published));
    }
    return {};
  }

  Result<> check_spec(const spec::Document& service, bool is_new) {
    if (auto allowed = check_fields(service); !allowed) return allowed;
    if (auto allowed = check_ports(service); !allowed) return allowed;
    if (auto allowed = check_rights_given(service); !allowed) return allowed;
    const Claim holder = claim_of(service);
    for (const auto& [sort, name] : things_used_by(service.normal)) {
      const std::optional<Claim> before = claim_before(sort, name);
      // What was declared in no stack does not join one by being named there.
      const bool counts_before = !is_new || (before && !holder.stack.empty());
      const std::optional<Claim> claim =
          counts_before ? before : parse_claim(draft_.get(topic::claims, claim_key(sort, name)));
      const std::string uses = fmt::format("uses the {} {}, ", lower(sort), quote(name));
      if (before && before->foreign) {
        return refusal(service.name,
                       uses +
                           "which a service has had that this IL does not manage. Only an admin may adopt "
                           "that service, or be the first to use the volume here");
      }
      if (claim != holder) {
        return refusal(service.name, uses + "which belongs to " + holder_text(claim.value_or(Claim{})));
      }
      if (sort != volume_sort && !is_declared(*spec::kind_of({{"Kind", sort}}), name, is_new)) {
        return refusal(
            service.name,
            uses +
                "which is not declared here. Apply it too; only an admin may use what the swarm has besides");
      }
      if (claim->privileged) {
        return refusal(service.name, uses + "which a service has used that only an admin may write");
      }
      // A name that nobody has claimed may still be in use: by a plain container, or a service of others.
      const bool was_own = before.value_or(Claim{}) != Claim{};
      if (!was_own && !name.starts_with(prefix_for(holder))) {
        return refusal(service.name, uses + "whose name must begin with " + quote(prefix_for(holder)));
      }
      if (was_own || sort != volume_sort) continue;
      if (const std::string other = closer_stack(name, holder); !other.empty()) {
        return refusal(service.name,
                       uses + fmt::format("whose name is one of the stack {}. Give it another", other));
      }
    }
    return {};
  }

  /// A stack beyond the writer's reach that begins the name, and more of it than the holder does; or nothing.
  std::string closer_stack(const std::string& name, const Claim& holder) {
    for (std::size_t end = name.find('_', prefix_for(holder).size()); end <= spec::longest_object_name;
         end = name.find('_', end + 1)) {
      const Claim other{name.substr(0, end)};
      if (claim_before(stack_sort, other.stack) && !reaches(writer_, name, other)) return other.stack;
    }
    return {};
  }

  bool is_declared(Kind kind, const std::string& name, bool now) {
    return (now ? draft_.get(topic::of(kind), name) : draft_.before(topic::of(kind), name)) != nullptr;
  }

  il::Draft& draft_;
  const il::Principal& writer_;
  std::set<std::int64_t> own_ports_;
  std::set<std::pair<std::string, std::string>> removed_;
};

}  // namespace

Result<> check_reach(il::Draft& draft, Kind kind, const std::string& name) {
  const il::Principal& writer = draft.writer();
  if (writer.is_admin()) return {};
  // As it was, since an earlier operation of the transaction may have named it, and so staked a claim.
  const std::optional<Claim> claim = parse_claim(draft.before(topic::claims, claim_key(name_of(kind), name)));
  if (kind == Kind::service) {
    const EntryPtr state = draft.before(topic::current, name);
    if (state && !draft.before(topic::desired, name) && parse_status(state->value).state == State::orphaned) {
      return Error{Code::forbidden,
                   "The service " + name + " is Orphaned, and only an admin may adopt or prune it.", "",
                   name};
    }
  }
  if (!claim ||
      (kind == Kind::service ? reaches_service(writer, name, *claim) : reaches(writer, name, *claim))) {
    return {};
  }
  return out_of_reach(writer, kind, name, *claim);
}

Result<> check_not_yet_written(il::Draft& draft, Kind kind, const std::string& name) {
  if (draft.writer().is_admin()) return {};
  const EntryPtr stored = draft.get(topic::of(kind), name);
  if (!stored || stored->revision != draft.revision()) return {};
  return Error{
      Code::forbidden,
      fmt::format(
          "The {} {} is written and then changed again in one transaction, which only an admin may do.",
          lower(name_of(kind)), name),
      "", name};
}

Result<> check_not_forestalled(il::Draft& draft, const spec::Document& service) {
  const Claim own = claim_of(service);
  const auto moves_from =
      parse_claim(draft.get(topic::claims, claim_key(name_of(Kind::service), service.name)));
  for (const auto& [sort, name] : things_used_by(service.normal)) {
    const std::optional<Claim> claim = parse_claim(draft.get(topic::claims, claim_key(sort, name)));
    if (!claim || claim == own || claim == moves_from || !name.starts_with(prefix_for(own)) ||
        !prefix_for(own).starts_with(prefix_for(*claim)) || prefix_for(own) == prefix_for(*claim)) {
      continue;
    }
    return Error{
        Code::conflict,
        fmt::format("The {} {} of {} belongs to {}, whose services can use it. Give it another name.",
                    lower(sort), quote(name), service.name, holder_text(*claim)),
        "", service.name};
  }
  return {};
}

Result<> guard_changes(il::Draft& draft, const OwnPorts& own_ports) {
  if (draft.writer().is_admin()) return {};
  Guard guard(draft, own_ports ? own_ports() : std::set<std::int64_t>{});
  for (const Event& event : draft.events()) {
    for (const Kind kind : spec::all_kinds) {
      if (event.topic != topic::of(kind)) continue;
      const std::string& name = event.entry->key;
      // A service that rolls for a new config was written by nobody.
      Result<> allowed = check_reach(draft, kind, name);
      if (allowed) {
        allowed = kind == Kind::service ? guard.check_service(name) : guard.check_object(kind, name);
      }
      if (!allowed) return allowed;
    }
  }
  return guard.check_removals();
}

}  // namespace af::reconcile
