#include "persistence/tools.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "backup/reader.hpp"
#include "backup/volume.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "il/message_type.hpp"
#include "il/topic.hpp"
#include "service/runtime.hpp"

namespace af::persistence {
namespace {

namespace fs = std::filesystem;

/// A set, or all those of a volume.
std::vector<fs::path> sets_at(const fs::path& path) {
  std::vector<fs::path> sets;
  for (const backup::SetName& set : backup::all_sets(path)) sets.push_back(path / set.name);
  if (sets.empty()) sets.push_back(backup::find_set(path, service::now()));
  return sets;
}

int report_damage(const backup::Reader& set) {
  for (const std::string& line : set.damage()) fmt::print(stderr, "{}\n", line);
  return set.damage().empty() ? 0 : 1;
}

int describe_sets(const fs::path& path, bool verifies) {
  int code = 0;
  const std::vector<fs::path> sets = sets_at(path);
  for (const fs::path& folder : sets) {
    backup::Reader set(folder);
    const auto counts = verifies ? set.verify() : std::map<std::string, std::uint64_t>{};
    const backup::Origin& origin = set.origin();
    fmt::print("{}: IL {}, revision {} of {}{}\n", printable(folder.string()), printable(origin.il_id),
               origin.cursor.revision, format_time(origin.time),
               sets.size() > 1 && folder == backup::find_set(path, service::now())
                   ? "; a restore takes this one"
                   : "");
    for (const backup::Reader::Topic& topic : set.topics()) {
      if (verifies) {
        fmt::print("  {}: {} entries\n", printable(topic.definition.name), counts.at(topic.id));
      } else if (!il::is_framework_name(topic.definition.name)) {
        fmt::print("  {}\n", printable(topic.definition.name));
      }
    }
    code |= report_damage(set);
  }
  return code;
}

void export_topic(const backup::Reader& set, const backup::Reader::Topic& topic) {
  const backup::Definition& definition = topic.definition;
  const il::TopicConfig config = il::parse_topic_config(definition.name, definition.config).value();
  const il::FileSource files = [&](const std::string& file) {
    return definition.types.contains(file)
               ? std::make_shared<const Entry>(Entry{file, definition.types.at(file)})
               : nullptr;
  };
  const auto type = config.type.empty() ? Error{} : il::Schemas().type(config.type_file, config.type, files);
  set.read(topic.id, [&](const EntryPtr& entry) {
    const std::string value =
        entry->protobuf ? type.value().to_json(entry->value).value() : on_one_line(entry->value);
    fmt::print("{{\"topic\":{},\"key\":{},\"value\":{},\"revision\":{},\"time\":\"{}\",\"writer\":{}}}\n",
               json_string(config.name), json_string(entry->key), value, entry->revision,
               format_time(entry->time), json_string(entry->writer));
  });
}

int export_topics(const fs::path& path, const std::vector<std::string>& names) {
  backup::Reader set(backup::find_set(path, service::now()));
  set.verify();
  const int code = report_damage(set);
  for (const std::string& name : names) {
    if (set.find(name) == nullptr) throw std::runtime_error("the backup has no whole topic " + quote(name));
  }
  for (const std::string& name : names) export_topic(set, *set.find(name));
  for (const backup::Reader::Topic& topic : set.topics()) {
    if (names.empty() && !il::is_framework_name(topic.definition.name)) export_topic(set, topic);
  }
  return code;
}

}  // namespace

int run_tool(int argc, char** argv) {
  CLI::App app(
      "Backs the Integration Layer up, when run without arguments as a managed service. These commands read "
      "a copy of its volume.",
      "af-persistence");
  app.require_subcommand(1)->set_version_flag("--version", AF_VERSION);
  app.footer("Exit codes: 0 done, 1 something is damaged, 2 bad input.");
  std::string path;
  std::vector<std::string> topics;
  const auto command = [&](const char* name, const char* help) {
    CLI::App* added = app.add_subcommand(name, help);
    added->add_option("BACKUP", path, "The volume's folder, or that of one set in it")->required();
    return added;
  };
  const CLI::App* list = command("list", "List the sets and their topics");
  const CLI::App* verify = command("verify", "Read everything, and name what is damaged");
  command("export", "Print entries, as one line of JSON each")
      ->add_option("TOPIC", topics, "Default: all application topics");
  try {
    app.parse(argc, argv);
    return *list || *verify ? describe_sets(path, static_cast<bool>(*verify)) : export_topics(path, topics);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "af-persistence: {}\n", printable(error.what()));
    return 2;
  }
}

}  // namespace af::persistence
