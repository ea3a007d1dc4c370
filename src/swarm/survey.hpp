#pragma once

#include <set>
#include <string>
#include <vector>

#include "swarm/engine.hpp"

namespace af::swarm {

/// One round of reads.
struct SurveyPlan {
  bool all_services = false;
  /// Unused with `all_services`.
  std::set<std::string> service_ids;
  /// Whose tasks to read; empty for all.
  std::vector<std::string> task_service_ids;
  bool nodes = false;
  bool objects = false;
};

struct Survey {
  /// As carried out, which may be more than was asked.
  SurveyPlan plan;
  /// Those that exist.
  Json services = Json::array();
  Json tasks;
  std::vector<Node> nodes;
  std::vector<Object> objects;
};

/// Reads tasks last, so that they are never older than the services that they are judged against.
void survey(Engine& engine, SurveyPlan plan, Reply<Survey> done);

}  // namespace af::swarm
