#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "input/short_syntax.hpp"
#include "input/source.hpp"
#include "input/stack.hpp"
#include "input/stack_keys.hpp"
#include "input/typed.hpp"

namespace af::input {
namespace {

using Type = Node::Type;

constexpr std::size_t most_ports = 100'000;

void require(const Node& node, Type type, std::string_view wanted) {
  if (node.is(type)) return;
  const char* found = node.is(Type::map)    ? "a map"
                      : node.is(Type::list) ? "a list"
                      : node.is(Type::null) ? "nothing"
                                            : "a text";
  const bool stray_colon = type == Type::scalar && node.is(Type::map);
  node.place.refuse(
      fmt::format("Expected {}, but found {}.{}", wanted, found,
                  stray_colon ? R"( Put a text that holds ": " or ends in ":" in quotes.)" : ""));
}

void point_children(Node& node) {
  constexpr std::size_t longest_key = 200;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    Node& child = node.children[i];
    const std::string step = node.is(Type::list) ? std::to_string(i) : child.key.substr(0, longest_key);
    child.place.pointer = child_pointer(node.place.pointer, step);
  }
}

/// The shortest dotted path below `parent` to a key of that name.
std::string path_to(const Key& parent, const std::string& name) {
  if (const Key* key = parent.member(name); key != nullptr && key->shape < Shape::ignored) return name;
  std::string best;
  for (const Key& key : parent.members) {
    const std::string below = key.shape == Shape::object ? path_to(key, name) : "";
    if (below.empty()) continue;
    const std::string path = fmt::format("{}.{}", key.name, below);
    if (best.empty() || path.size() < best.size()) best = path;
  }
  return best;
}

[[noreturn]] void refuse_unknown(const Node& member, const Key& parent) {
  std::vector<std::string> known;
  for (const Key& key : parent.members) known.emplace_back(key.name);
  const std::string name = member.key.substr(0, member.key.find('='));
  const std::string path = path_to(parent, name);
  std::string hint = path.empty() || path == name ? suggestion(name, known) : " It belongs at " + path + ".";
  if (hint.empty() && known.size() < 12) hint = " Known here: " + join(known) + ".";
  member.place.refuse("Unknown key " + quote(name) + "." + hint);
}

/// What makes an entry the same as one in an earlier file.
std::string identity(const Node& entry, Shape shape) {
  if (shape != Shape::ports) return entry.text_at(shape == Shape::mounts ? "target" : "source");
  const std::string& published = entry.text_at("published");
  const std::string protocol = lower(entry.text_at("protocol"));
  return (published.empty() ? ":" + entry.text_at("target") : published) +
         (protocol == "tcp" ? "" : protocol);
}

/// Rewrites each value in its place.
class StackReader {
 public:
  explicit StackReader(const StackContext& context) : context_(context) {}

  void read(Node& node, const Key& key) {
    point_children(node);
    node.json = {};
    switch (key.shape) {
      case Shape::flag:
        return read_flag(node);
      case Shape::cpus:
        return read_cpus(node);
      case Shape::file_mode:
        return read_file_mode(node);
      case Shape::texts:
      case Shape::command:
      case Shape::test:
        return read_texts(node, key.shape);
      case Shape::hosts:
        return read_hosts(node);
      case Shape::pairs:
      case Shape::environment:
        return read_pairs(node, key.shape);
      case Shape::external:
        return node.is(Type::map) ? read_object(node, key) : read_flag(node);
      case Shape::object:
        return read_object(node, key);
      case Shape::objects:
      case Shape::ports:
      case Shape::mounts:
      case Shape::references:
        return read_objects(node, key);
      case Shape::named:
      case Shape::ulimits:
        return read_named(node, key);
      default:
        return read_text(node);
    }
  }

 private:
  void read_text(Node& node) {
    require(node, Type::scalar, "a text or a number");
    node.json = {};
    node.text = context_.variables.expand(node.text, node.place);
  }

  void read_flag(Node& node) {
    read_text(node);
    const auto flag = parse_flag(node.text);
    if (!flag) node.place.refuse("Expected true or false.");
    node.text = *flag ? "true" : "false";
  }

  void read_cpus(Node& node) {
    read_text(node);
    const auto cpus = node.text.empty() ? 0.0 : parse_number<double>(node.text);
    const bool usable = cpus && (*cpus == 0 || (*cpus >= 0.001 && *cpus < 1e9));
    if (!usable) {
      node.place.refuse("Expected a number of CPUs such as 0.5; Swarm needs at least 0.001.");
    }
    node.text = std::to_string(std::llround(*cpus * 1e9));
  }

  void read_file_mode(Node& node) {
    read_text(node);
    const std::string& mode = node.text;
    if (mode == "1777" ||
        (mode.size() == 3 && mode[0] != '0' && mode.find_first_not_of("04567") == std::string::npos)) {
      context_.report.warn(node.place, fmt::format("The mode {0} is decimal. For octal, write 0{0}.", mode));
    }
  }

  void read_texts(Node& node, Shape shape) {
    if (!node.is(Type::scalar)) {
      require(node, Type::list, "a text or a list");
      for (Node& element : node.children) read_text(element);
      return;
    }
    read_text(node);
    if (shape == Shape::command) {
      node.children = split_command(node, context_.report).children;
    } else if (!node.text.empty()) {
      if (shape == Shape::test) node.children.push_back(node.scalar("CMD-SHELL"));
      node.children.push_back(node.scalar(node.text));
    }
    node.type = Type::list;
  }

  void read_hosts(Node& node) {
    if (!node.is(Type::map)) require(node, Type::list, "a list or a map");
    for (Node& host : node.children) {
      read_text(host);
      if (node.is(Type::map)) host.text = host.key + ":" + host.text;
    }
    if (node.is(Type::map)) std::ranges::sort(node.children, {}, &Node::text);
    for (Node& host : node.children) host = hosts_line(host);
    node.type = Type::list;
  }

  void read_pairs(Node& node, Shape shape) {
    if (!node.is(Type::map)) require(node, Type::list, "a map, or a list of NAME=value");
    Node pairs = node.empty(Type::map);
    for (Node& pair : node.children) {
      if (node.is(Type::list) || !pair.is(Type::null)) read_text(pair);
      if (node.is(Type::list)) {
        const std::size_t equals = pair.text.find('=');
        pair.key = pair.text.substr(0, equals);
        pair.text.erase(0, pair.key.size() + 1);
        if (equals == std::string::npos) pair.type = Type::null;
      } else if (shape == Shape::environment && contains(pair.key, "=")) {
        pair.place.refuse("Expected NAME: value in a map, or \"- NAME=value\" in a list.");
      }
      if (shape == Shape::pairs) pair.type = Type::scalar;
      pair.json = {};
      pairs.children.push_back(std::move(pair));
    }
    node.type = Type::map;
    node.children.clear();
    merge_members(node, std::move(pairs));
  }

  void read_object(Node& node, const Key& parent) {
    require(node, Type::map, "a map");
    std::vector<Node> written = std::exchange(node.children, {});
    for (Node& member : written) {
      const Key* key = parent.member(member.key);
      if (key == nullptr && !member.key.starts_with("x-")) refuse_unknown(member, parent);
      if (key == nullptr || key->shape == Shape::ignored || member.is(Type::null)) continue;
      if (key->shape == Shape::refused) {
        member.place.refuse(fmt::format("{} is not supported. {}", key->name, key->advice));
      }
      if (key->shape == Shape::unsupported) {
        context_.report.warn(member.place, trim(fmt::format("Swarm cannot honour {}; it is left out. {}",
                                                            key->name, key->advice)));
        continue;
      }
      read(member, *key);
      node.children.push_back(std::move(member));
    }
    if (parent.member("env_file") != nullptr) resolve_environment(node);
  }

  void read_objects(Node& node, const Key& key) {
    require(node, Type::list, "a list");
    std::vector<Node> written = std::exchange(node.children, {});
    for (Node& entry : written) {
      if (key.shape == Shape::objects || !entry.is(Type::scalar)) {
        read(entry, {.shape = Shape::object, .members = key.members});
        node.children.push_back(std::move(entry));
        continue;
      }
      read_text(entry);
      if (key.shape == Shape::mounts) {
        node.children.push_back(expand_mount(entry, context_.report));
      } else if (key.shape == Shape::references) {
        node.children.emplace_back(entry.empty(Type::map)).add("source", entry);
      } else {
        add_ports(node, entry);
      }
    }
    for (Node& entry : node.children) entry.key = identity(entry, key.shape);
  }

  void add_ports(Node& list, const Node& entry) {
    if (ports_ <= most_ports) {
      for (Node& port : expand_ports(entry, context_.report)) {
        list.children.push_back(std::move(port));
        ++ports_;
      }
    }
    if (ports_ > most_ports) entry.place.refuse(fmt::format("The file has more than {} ports.", most_ports));
  }

  void read_named(Node& node, const Key& key) {
    // Only what a service refers to can be listed by name alone.
    const bool may_list = key.shape == Shape::named && stack_keys().member(key.name) != &key;
    const bool listed = may_list && node.is(Type::list);
    if (!listed) require(node, Type::map, may_list ? "a list or a map" : "a map");
    for (Node& entry : node.children) {
      context_.report.attempt([&] {
        if (listed) {
          read_text(entry);
          entry.key = entry.text;
        } else if (key.shape == Shape::ulimits && entry.is(Type::scalar)) {
          entry.add("soft", entry.scalar(entry.text));
          entry.add("hard", entry.scalar(entry.text));
        } else if (!entry.is(Type::null)) {
          require(entry, Type::map, "a map");
        }
        entry.type = Type::map;
        read(entry, {.shape = Shape::object, .members = key.members});
      });
    }
    node.type = Type::map;
    if (listed) refuse_repeated_keys(node);
  }

  /// Each file's `env_file`s are read before the files are merged, so they win over an earlier file's
  /// `environment`.
  void resolve_environment(Node& service) {
    Node variables = service.empty(Type::map);
    if (const Node* files = service.find("env_file")) {
      for (const Node& name : files->children) {
        const std::string path = (context_.folder / name.text).lexically_normal();
        const auto bytes = context_.read(path);
        if (!bytes) name.place.refuse(bytes.error().message);
        Node file = parse_env_file(path, clean_text(path, *bytes), name.place, context_.report);
        std::erase_if(file.children, [&](const Node& variable) {
          return variable.is(Type::null) && context_.variables.find(variable.key) == nullptr;
        });
        merge_members(variables, std::move(file));
      }
    }
    Node& environment = service.at("environment");
    merge_members(variables, environment);
    for (Node& variable : variables.children) {
      if (!variable.text.empty()) continue;
      // Docker fills an empty value from the process too.
      const std::string* value = variable.is(Type::null) ? context_.variables.find(variable.key)
                                                         : context_.variables.find_in_process(variable.key);
      if (value == nullptr) continue;
      variable.type = Type::scalar;
      variable.text = context_.variables.insert(variable.key, *value, variable.place);
    }
    environment.children = std::move(variables.children);
  }

  const StackContext& context_;
  std::size_t ports_ = 0;
};

}  // namespace

bool is_stack_file(const Node& root) {
  // A spec may have `networks` too, as a list, and the output of `inspect` a `version`, as a map.
  return root.is(Type::map) && std::ranges::any_of(root.children, [](const Node& member) {
           const Key* key = stack_keys().member(member.key);
           if (member.key == "version") return member.is(Type::scalar);
           return member.key == "services" ||
                  (key != nullptr && key->shape == Shape::named && member.is(Type::map));
         });
}

Node long_form(Node file, const StackContext& context) {
  context.report.attempt([&] { StackReader(context).read(file, stack_keys()); });
  return file;
}

}  // namespace af::input
