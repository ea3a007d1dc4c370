#include "swarm/survey.hpp"

#include <algorithm>

namespace af::swarm {
namespace {

struct Round {
  Engine& engine;
  Reply<Survey> done;
  Survey found;
  std::optional<Fault> fault;
  int unanswered = 1;
};
using RoundPtr = std::shared_ptr<Round>;

void read_tasks(const RoundPtr& round) {
  round->engine.list_tasks(round->found.plan.task_service_ids, [round](Result<Json, Fault> tasks) {
    std::vector<std::string>& asked = round->found.plan.task_service_ids;
    if (!tasks && tasks.error().kind == Fault::Kind::not_found && !asked.empty()) {
      // One service in the filter is gone. Its tasks show in the whole list only.
      asked.clear();
      return read_tasks(round);
    }
    if (!tasks) return round->done(tasks.error());
    round->found.tasks = std::move(*tasks);
    round->done(std::move(round->found));
  });
}

void answered(const RoundPtr& round) {
  if (--round->unanswered > 0) return;
  round->fault ? round->done(*round->fault) : read_tasks(round);
}

/// A callback for one of the reads that run side by side.
template <class Keep>
auto part_of(const RoundPtr& round, Keep keep) {
  ++round->unanswered;
  return [round, keep](auto result) {
    if (result) {
      keep(round->found, std::move(*result));
    } else {
      round->fault = result.error();
    }
    answered(round);
  };
}

}  // namespace

void survey(Engine& engine, SurveyPlan plan, Reply<Survey> done) {
  const auto round = std::make_shared<Round>(Round{engine, std::move(done), {std::move(plan)}});
  const SurveyPlan& asked = round->found.plan;
  if (asked.all_services) {
    engine.list_services(part_of(round, [](Survey& found, Json all) { found.services = std::move(all); }));
  } else {
    for (const std::string& id : asked.service_ids) {
      const auto keep = part_of(round, [](Survey& found, Json one) {
        if (one.is_object()) found.services.push_back(std::move(one));
      });
      engine.inspect_service(id, [keep](Result<Json, Fault> one) {
        keep(!one && one.error().kind == Fault::Kind::not_found ? Result<Json, Fault>(Json())
                                                                : std::move(one));
      });
    }
  }
  if (asked.nodes) {
    engine.list_nodes(
        part_of(round, [](Survey& found, std::vector<Node> all) { found.nodes = std::move(all); }));
  }
  if (asked.objects) {
    for (const spec::Kind kind : {spec::Kind::network, spec::Kind::config, spec::Kind::secret}) {
      engine.list_objects(kind, part_of(round, [](Survey& found, const std::vector<Object>& some) {
                            found.objects.insert(found.objects.end(), some.begin(), some.end());
                            std::ranges::sort(found.objects, {}, [](const Object& object) {
                              return std::tie(object.kind, object.name, object.id);
                            });
                          }));
    }
  }
  answered(round);
}

}  // namespace af::swarm
