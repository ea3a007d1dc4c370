#include "operations/secrets.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "reconcile/object_plan.hpp"

namespace af::operations {
namespace {

constexpr const char* stand_in = "new";

std::string pointer_text(const Deployment::Item& secret, const std::string& id) {
  return reconcile::secret_pointer({secret.name, secret.stack, id});
}

std::string version_of(const Context& context, const Deployment::Item& secret) {
  return keyed_fingerprint(context.secret_key, secret.name + " " + text_of(dig(secret.secret, "Data")) +
                                                   dump(dig(secret.secret, "Templating")));
}

Error secret_error(const swarm::Fault& fault) {
  const bool is_refusal =
      fault.kind == swarm::Fault::Kind::refused || fault.kind == swarm::Fault::Kind::name_taken;
  return {
      is_refusal ? Code::conflict : Code::unavailable,
      "Secrets go straight to Swarm, which did not take them: " + fault.message + ". Nothing was applied."};
}

void create_from(const Context& context, const DeploymentPtr& deployment, std::size_t index,
                 const std::shared_ptr<const std::set<std::string>>& taken,
                 const std::shared_ptr<std::vector<std::string>>& created, const Done<>& done) {
  for (; index < deployment->items.size(); ++index) {
    const Deployment::Item& item = deployment->items[index];
    if (item.kind != spec::Kind::secret || item.text != pointer_text(item, stand_in)) continue;
    const Json body =
        reconcile::object_body(item.kind, item.secret, context.catalog.il_id(), version_of(context, item),
                               taken->contains(lower(item.name)), random_hex(4));
    return context.engine->create(
        item.kind, body, [=, &context](const Result<std::string, swarm::Fault>& id) {
          if (!id) return done(secret_error(id.error()));
          created->push_back(*id);
          deployment->items[index].text = pointer_text(deployment->items[index], *id);
          create_from(context, deployment, index + 1, taken, created, done);
        });
  }
  done({});
}

}  // namespace

bool has_secrets(const Deployment& deployment) {
  return std::ranges::count(deployment.items, spec::Kind::secret, &Deployment::Item::kind) > 0;
}

void match_secrets(const Context& context, const DeploymentPtr& deployment,
                   Done<std::vector<swarm::Object>> done) {
  const auto match = [&context, deployment, done = std::move(done)](const auto& existing) {
    if (!existing) return done(secret_error(existing.error()));
    // Not only the declared ones: a request that broke off may have left the very secret that it needs now.
    const auto& declared = context.catalog.declared(spec::Kind::secret);
    std::map<std::string, std::string> ids_by_version;
    for (const swarm::Object& each : *existing) {
      const bool is_retired = context.catalog.retired().contains(
          reconcile::ObjectVersion{each.kind, each.declared_name, each.id}.key());
      const bool is_declared =
          declared.contains(each.declared_name) && declared.at(each.declared_name).version == each.id;
      if (each.owner == context.catalog.il_id() && !is_retired &&
          (is_declared || !ids_by_version.contains(each.version))) {
        ids_by_version[each.version] = each.id;
      }
    }
    for (Deployment::Item& item : deployment->items) {
      if (item.kind != spec::Kind::secret) continue;
      const auto stored = ids_by_version.find(version_of(context, item));
      item.text = pointer_text(item, stored != ids_by_version.end() ? stored->second : stand_in);
    }
    done(*existing);
  };
  context.engine->list_objects(spec::Kind::secret, match);
}

void create_secrets(const Context& context, const DeploymentPtr& deployment,
                    const std::vector<swarm::Object>& existing,
                    const std::shared_ptr<std::vector<std::string>>& created, Done<> done) {
  create_from(
      context, deployment, 0,
      std::make_shared<const std::set<std::string>>(reconcile::taken_names(existing, spec::Kind::secret)),
      created, done);
}

}  // namespace af::operations
