#include "persistence/settings.hpp"

#include <unistd.h>

#include <set>

#include "base/text.hpp"
#include "service/runtime.hpp"

namespace af::persistence {
namespace {

using service::setting;

/// The variable that has the target of the volume: the one called `data`, or the only one.
std::string volume_variable() {
  std::set<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=')[0];
    if (name.starts_with("AF_VOLUME_") && !name.ends_with("_CONSISTENCY")) names.insert(name);
  }
  if (names.size() == 1) return *names.begin();
  if (names.contains("AF_VOLUME_DATA")) return "AF_VOLUME_DATA";
  throw std::runtime_error(
      "it needs one volume for the backup, or among several one called data. Add it to the spec's Mounts");
}

}  // namespace

Settings read_settings() {
  const std::string variable = volume_variable();
  const std::string consistency = lower(setting(variable + "_CONSISTENCY"));
  const std::string restore = lower(setting("restore", "false"));
  if (restore != "false" && restore != "true" && restore != "overwrite") {
    throw std::runtime_error("restore is true, overwrite or false, not " + quote(restore));
  }
  Settings settings{.volume = setting(variable),
                    .name = setting("AF_SERVICE", "persistence_service"),
                    .topics_list = setting("topicsListTopic", "internalTopics"),
                    .batches = consistency == "cached" || consistency == "delegated",
                    .snapshot_period = service::duration_setting("snapshotEvery", "12h"),
                    .retention = service::duration_setting("keepFor", "7d"),
                    .overwrites = restore == "overwrite",
                    .restore_from = setting("restoreFrom")};
  if (contains(settings.restore_from, "..") || settings.restore_from.starts_with('/')) {
    throw std::runtime_error("restoreFrom is the name of a set, as afctl backup lists it");
  }
  if (restore == "false" && !settings.restore_from.empty()) {
    throw std::runtime_error("restoreFrom needs restore=true or restore=overwrite");
  }
  settings.service_id = setting("AF_SERVICE_ID");
  if (restore != "false") settings.restore_request = restore + " " + settings.restore_from;
  return settings;
}

}  // namespace af::persistence
