#pragma once

#include <string>
#include <vector>

#include "input/report.hpp"

// What a stack file packs into one text. A fault is thrown as an `Error` at the scalar's place.
namespace af::input {

/// `[[address:]published:]target[/protocol]`, where ports may be ranges: the long syntax of each port.
std::vector<Node> expand_ports(const Node& text, Report& report);

/// `[source:]target[:options]`: the long syntax.
Node expand_mount(const Node& text, Report& report);

/// The list of words, by the quotes, backslashes and comments of a shell.
Node split_command(const Node& text, Report& report);

/// `host:address` or `host=address`, as a line of /etc/hosts.
Node hosts_line(const Node& text);

/// True for `C:\data` and `\\server\share`, which are absolute on a Windows node.
bool is_windows_path(std::string_view path);

}  // namespace af::input
