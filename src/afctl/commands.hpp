#pragma once

#include <functional>
#include <string>
#include <vector>

#include "afctl/exit.hpp"
#include "base/json.hpp"

namespace af::afctl {

/// Every flag and argument. A command sees only its own set.
struct Arguments {
  std::string output = "text";
  std::vector<std::string> names;
  std::vector<std::string> files;
  std::string stack;
  bool prune = false;
  bool all = false;

  std::string until = "stable";
  std::string timeout = "15m";
  bool no_wait = false;
  std::string revision;

  bool follow = false;
  bool timestamps = false;
  std::string since;
  std::string tail;

  std::string topic;
  std::string key;
  std::string prefix;
  std::string key_field;
  bool is_volatile = false;
  bool requests = false;
  std::string type;

  std::vector<std::string> read;
  std::vector<std::string> write;
  std::vector<std::string> manage;
  std::vector<std::string> stacks;
  std::string root;
  std::string basis;
  std::string role;
  std::string expires;

  bool local = false;
  std::vector<std::string> settings;
  std::string seed;
  std::string order;
  std::string junit;
  std::string html;
  std::string interval = "1s";
  std::string count;

  bool wants_json() const { return output == "json"; }
};

// files.cpp
Exit apply(const Arguments& arguments);
Exit diff(const Arguments& arguments);
Exit validate(const Arguments& arguments);
Exit convert(const Arguments& arguments);
Exit remove(const Arguments& arguments);
/// The bytes of a file, or of standard input for `-`.
std::string read_input(const std::string& file);

// actions.cpp
Exit scale(const Arguments& arguments);
/// `restart`, `retry`, `rollback`, `pause` or `resume`.
Exit control(const std::string& action, const Arguments& arguments);
Exit resume(const Arguments& arguments);
Exit adopt(const Arguments& arguments);
Exit prune(const Arguments& arguments);
Exit put_secret(const Arguments& arguments);

// waiting.cpp
Exit wait(const Arguments& arguments);

// views.cpp
Exit get(const Arguments& arguments);
Exit describe(const Arguments& arguments);
Exit history(const Arguments& arguments);
Exit nodes(const Arguments& arguments);
Exit list_secrets(const Arguments& arguments);
/// Prints an array that afd gives: as it is, or as a table with a row for each element.
Exit print_list(const Arguments& arguments, const std::string& path, std::vector<std::string> heading,
                const std::function<std::vector<std::string>(const Json&)>& row_of);

// sandboxes.cpp
Exit use_sandbox(const std::string& verb, const Arguments& arguments);

// backup.cpp
Exit show_backups(const Arguments& arguments);

// access.cpp
Exit create_token(const Arguments& arguments);
Exit list_tokens(const Arguments& arguments);
Exit revoke_token(const Arguments& arguments);
Exit audit(const Arguments& arguments);
Exit show_authority(const Arguments& arguments);
Exit link_to_explorer(const Arguments& arguments);

// scenarios.cpp
Exit run_scenarios(const Arguments& arguments);

// monitor.cpp
Exit monitor(const Arguments& arguments);

// cluster.cpp
Exit show_cluster(const Arguments& arguments);

// streams.cpp
Exit logs(const Arguments& arguments);
Exit events(const Arguments& arguments);

// topics.cpp
Exit put_types(const Arguments& arguments);
Exit list_types(const Arguments& arguments);
Exit list_topics(const Arguments& arguments);
Exit create_topic(const Arguments& arguments);
Exit delete_from_topic(const Arguments& arguments);
Exit get_from_topic(const Arguments& arguments);
Exit put_to_topic(const Arguments& arguments);
Exit watch_topic(const Arguments& arguments);

}  // namespace af::afctl
