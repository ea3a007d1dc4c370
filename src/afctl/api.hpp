#pragma once

#include <functional>
#include <string>
#include <vector>

#include "afctl/connection.hpp"
#include "afctl/exit.hpp"
#include "base/json.hpp"

// afd's REST API. Whatever is no success throws `Stop`.
namespace af::afctl {

/// Builds a path; parameters with empty values are left out.
using Query = std::vector<std::pair<std::string, std::string>>;
std::string path_of(const std::vector<std::string>& segments, const Query& query = {});

/// The `code` of afd's refusal; empty if it was not afd that refused.
std::string code_of(const Stop& stop);

HttpAnswer call(const HttpRequest& request);
Json get_json(const std::string& path);
/// Calls `on_line` for each line of a streamed answer.
void read_lines(
    const std::string& path, const std::function<void(std::string_view)>& on_line,
    const std::function<bool()>& goes_on = [] { return true; });

struct TopicEvent {
  /// `put`, `delete`, `drop`, `synced` or `list-again`.
  std::string type;
  std::string key;
  /// As written; empty unless it is a put.
  std::string_view value;
  /// The event's whole JSON object.
  std::string_view data;
  /// It ends the snapshot or a transaction.
  bool ends = false;
};

/// Follows a topic, or one key of it, until a callback returns false. If afd goes away, it resumes
/// without a gap or a repeat, for up to 30 s. `on_idle` runs about ten times a second.
void watch(
    const std::string& topic, const std::string& key, const std::function<bool(const TopicEvent&)>& on_event,
    const std::function<bool()>& on_idle = [] { return true; });

}  // namespace af::afctl
