#include "reconcile/compare.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "spec/difference.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"
#include "spec/service.hpp"

namespace af::reconcile {
namespace {

void drop_if_empty(Json& object, const char* name) {
  if (object.contains(name) && object[name].empty()) object.erase(name);
}

/// Both templates without what does not count as a difference between them, and without `Placement`. Other
/// credentials count only if they are to be `exact`: a running service is not restarted for them.
std::pair<Json, Json> comparable_templates(Json found, const Target& target, bool exact) {
  const std::vector<std::string> variables = texts_of(dig(found, "ContainerSpec", "Env"));
  const bool has_additions =
      std::ranges::any_of(variables, [](const std::string& each) { return each.starts_with("AF_SERVICE="); });
  const bool is_forced = target.force_update > integer_of(dig(found, "ForceUpdate"));
  Json wanted = has_additions || is_forced ? target.service["TaskTemplate"] : target.bare_template;
  for (Json* side : {&found, &wanted}) {
    side->erase("Placement");
    side->erase("ForceUpdate");
  }
  Json& container = found["ContainerSpec"];
  const Json& own = dig(target.bare_template, "ContainerSpec");
  const Json had = take_credentials(container, own);
  const Json given = take_credentials(wanted["ContainerSpec"], own);
  if (had != given && (exact || had.is_null() || target.needs_credentials)) wanted["Credentials"] = true;
  if (container.contains("Labels") && dig(wanted, "ContainerSpec", "Labels", restart_label).is_null()) {
    container["Labels"].erase(restart_label);
    drop_if_empty(container, "Labels");
  }
  // Docker's CLI adds a digest. Without word from the registry, that of an adopted service is as good as any.
  const Json& image = dig(wanted, "ContainerSpec", "Image");
  if (!has_additions && text_of(dig(container, "Image")).starts_with(text_of(image) + "@")) {
    container["Image"] = image;
  }
  return {std::move(found), std::move(wanted)};
}

bool is_right_template(const Json& raw, const Target& target, bool exact) {
  const auto [found, wanted] =
      comparable_templates(spec::normalise_observed(spec::task_schema(), raw), target, exact);
  return found == wanted;
}

bool has_right_endpoint(const Json& raw_spec, const Target& target) {
  const Json endpoint =
      spec::normalise_observed(*spec::service_schema().member("EndpointSpec"), dig(raw_spec, "EndpointSpec"));
  const Json& wanted = dig(target.service, "EndpointSpec");
  return endpoint == wanted || (endpoint.empty() && wanted.empty());
}

/// The fields whose change replaces no task by itself.
Json gentle_fields(const Json& service) {
  Json fields = {{"Mode", dig(service, "Mode")}, {"Placement", dig(service, "TaskTemplate", "Placement")}};
  // Any update runs a job again, and a label is no reason for that.
  if (spec::is_job(service)) return fields;
  fields["Labels"] = dig(service, "Labels");
  for (const char* name : {"UpdateConfig", "RollbackConfig"}) {
    Json config = dig(service, name);
    if (dig(config, "FailureAction") == "pause") config.erase("FailureAction");
    if (!config.empty()) fields[name] = std::move(config);
  }
  return fields;
}

void set_or_erase(Json& object, const char* name, const Json& value) {
  if (value.is_null()) {
    object.erase(name);
  } else {
    object[name] = value;
  }
}

Json new_engine_spec(const Target& target) {
  Json body = target.service;
  Json& container = body["TaskTemplate"]["ContainerSpec"];
  for (const std::string word : {"Config", "Secret"}) {
    if (!container.contains(word + "s")) continue;
    for (Json& reference : container[word + "s"]) {
      reference[word + "ID"] = target.file_ids.at({word, text_of(reference[word + "Name"])});
    }
  }
  // In a given object the engine reads no parallelism as "all at once".
  for (const char* name : {"UpdateConfig", "RollbackConfig"}) {
    if (body.contains(name)) body[name].emplace("Parallelism", 1);
  }
  return body;
}

void reuse_what_runs(Json& body, const Target& target, const swarm::Service& live,
                     const std::vector<swarm::Task>& tasks) {
  const Json present = json_of(live.spec_text);
  const Json previous = live.previous_spec_text.empty() ? Json() : json_of(live.previous_spec_text);
  const bool keeps_endpoint = has_right_endpoint(present, target);
  const std::int64_t counter = integer_of(dig(present, "TaskTemplate", "ForceUpdate"));
  Json& task = body["TaskTemplate"];
  task["ForceUpdate"] = counter;
  if (keeps_endpoint) set_or_erase(body, "EndpointSpec", dig(present, "EndpointSpec"));

  const auto reuse = [&](const Json& raw, bool exact = true) {
    if (!raw.is_object() || !is_right_template(raw, target, exact)) return false;
    const Json placement = dig(task, "Placement");
    task = raw;
    if (dig(spec::normalise_observed(spec::task_schema(), raw), "Placement") != placement) {
      set_or_erase(task, "Placement", placement);
    }
    return true;
  };
  if (keeps_endpoint && reuse(dig(present, "TaskTemplate"), false)) return;
  if (has_right_endpoint(previous, target) && reuse(dig(previous, "TaskTemplate"))) {
    set_or_erase(body, "EndpointSpec", dig(previous, "EndpointSpec"));
  } else if (keeps_endpoint) {
    for (const swarm::Task& running : tasks) {
      if (running.is_wanted() && running.template_id != live.template_id &&
          reuse(json_of(running.template_text))) {
        break;
      }
    }
  }
  // A task does not show its ports, so the counter is what tells the new ones from the old.
  if (!keeps_endpoint && integer_of(dig(task, "ForceUpdate")) == counter &&
      swarm::template_id(spec::normalise_observed(spec::task_schema(), task)) == live.template_id) {
    task["ForceUpdate"] = counter + 1;
  }
}

}  // namespace

Gap gap_between(const swarm::Service& live, const Target& target) {
  auto [found, wanted] = comparable_templates(dig(live.normal, "TaskTemplate"), target, false);
  found["EndpointSpec"] = dig(live.normal, "EndpointSpec");
  wanted["EndpointSpec"] = dig(target.service, "EndpointSpec");
  Gap gap{found != wanted};
  found.update(gentle_fields(live.normal));
  wanted.update(gentle_fields(target.service));
  for (const spec::Difference& difference : spec::differences(found, wanted)) {
    gap.fields.push_back(printable(difference.field));
  }
  return gap;
}

bool has_other_credentials(const swarm::Service& live, const Target& target) {
  Json found = spec::container_of(live.normal);
  Json wanted = spec::container_of(target.service);
  const Json& own = dig(target.bare_template, "ContainerSpec");
  const Json given = take_credentials(wanted, own);
  return !given.is_null() && given != take_credentials(found, own);
}

Json engine_spec(const Target& target, const swarm::Service* live, const std::vector<swarm::Task>& tasks,
                 const std::string& il_id, const Stamp& stamp) {
  Json body = new_engine_spec(target);
  if (live != nullptr) reuse_what_runs(body, target, *live, tasks);
  // The manager of Docker 20.10 crashes if a service loses its Placement while a task has one. An empty
  // one means the same, and restarts nothing.
  body["TaskTemplate"].emplace("Placement", Json::object());
  body["Labels"][spec::label::owner] = il_id;
  body["Labels"][spec::label::stamp] = to_text(stamp);
  return body;
}

}  // namespace af::reconcile
