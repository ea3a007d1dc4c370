#include "input/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Else clang-tidy takes the YAML::Node of parser.h for a slip for ours.
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "base/json.hpp"
#include "base/text.hpp"

namespace af::input {
namespace {

constexpr std::size_t most_repeated_values = 1'000'000;
constexpr std::size_t most_repeated_bytes = std::size_t{64} << 20;

Place place_of(std::string_view file, const YAML::Mark& mark) {
  return {file, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
}

[[noreturn]] void refuse_depth(const Place& place) {
  place.refuse(fmt::format("The YAML is nested more than {} deep.", max_nesting));
}

/// Replaces the member `<<` by those members of its maps that `map` lacks. The earliest map wins.
void resolve_merge_key(Node& map) {
  const auto merge = std::ranges::find(map.children, "<<", &Node::key);
  if (merge == map.children.end()) return;
  Node value = std::move(*merge);
  map.children.erase(merge);
  std::vector<Node> sources;
  if (value.is(Node::Type::list)) {
    sources = std::move(value.children);
  } else {
    sources.push_back(std::move(value));
  }
  std::set<std::string> present;
  for (const Node& member : map.children) present.insert(member.key);
  for (Node& source : sources) {
    if (!source.is(Node::Type::map)) source.place.refuse("The key << takes a map or a list of maps.");
    for (Node& member : source.children) {
      if (present.insert(member.key).second) map.children.push_back(std::move(member));
    }
  }
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view file) : file_(file) {}

  std::vector<Node> take() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser would report empty documents for ever.
    if (mark.pos == document_start_) place_of(file_, mark).refuse("Malformed YAML: unexpected character.");
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(Node::Type::null, mark, "?"), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = start(Node::Type::scalar, mark, tag);
    node.text = value;
    node.is_quoted = tag == "!" || tag.ends_with(":str");
    finish(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Place place = place_of(file_, mark);
    const auto original = anchors_.find(anchor);
    if (original == anchors_.end()) place.refuse("An alias cannot stand inside its own anchor.");
    charge(original->second, open_.size(), place);
    Node copy = original->second;
    copy.place = place;
    finish(std::move(copy), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(start(Node::Type::list, mark, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(start(Node::Type::map, mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    refuse_repeated_keys(open_.back().node);
    resolve_merge_key(open_.back().node);
    close();
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    /// The key whose value comes next.
    std::optional<Node> key;
  };

  Node start(Node::Type type, const YAML::Mark& mark, const std::string& tag) const {
    Node node{type, place_of(file_, mark)};
    // A password that begins with "!" would otherwise be read as an empty text.
    if (tag.size() > 1 && (!tag.starts_with("tag:yaml.org,2002:") || tag.ends_with(":binary"))) {
      node.place.refuse("YAML tags are not supported. Put a text that begins with \"!\" in quotes.");
    }
    return node;
  }

  /// Counts a copy before it is made.
  void charge(const Node& node, std::size_t depth, const Place& place) {
    if (!node.children.empty() && depth >= max_nesting) refuse_depth(place);
    repeated_bytes_ += node.key.size() + node.text.size();
    if (++repeated_values_ > most_repeated_values || repeated_bytes_ > most_repeated_bytes) {
      place.refuse(fmt::format("Anchors and aliases repeat more than {} values or {} MiB.",
                               most_repeated_values, most_repeated_bytes >> 20));
    }
    for (const Node& child : node.children) charge(child, depth + 1, place);
  }

  void open(Node node, YAML::anchor_t anchor) {
    if (open_.size() >= max_nesting) refuse_depth(node.place);
    open_.push_back({std::move(node), anchor});
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    finish(std::move(last.node), last.anchor);
  }

  void finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, open_.size(), node.place);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (!node.is(Node::Type::null)) documents_.push_back(std::move(node));
      return;
    }
    Open& parent = open_.back();
    if (parent.node.is(Node::Type::list)) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      node.place = parent.key->place;
      parent.node.add(std::move(parent.key->text), std::move(node));
      parent.key.reset();
    } else if (node.is(Node::Type::scalar)) {
      parent.key = std::move(node);
    } else {
      node.place.refuse("A key must be text. Put null, or a text that begins with \"{{\", in quotes.");
    }
  }

  std::string_view file_;
  std::vector<Node> documents_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  int document_start_ = -1;
  std::size_t repeated_values_ = 0;
  std::size_t repeated_bytes_ = 0;
};

/// The parser's words, without what it quotes from the file, and with the usual cause.
std::string explain(const std::string& message) {
  namespace said = YAML::ErrorMsg;
  if (message == said::EOF_IN_SCALAR || message == said::DOC_IN_SCALAR) {
    return "a quote above is never closed";
  }
  std::string words = printable(message.substr(0, message.find(':')));
  if (message.starts_with(said::UNKNOWN_ANCHOR)) {
    return words + ". Put a text that begins with \"*\" in quotes";
  }
  if (message == said::UNKNOWN_TOKEN) {
    return words + ". No text can begin with \"`\" or \"@\" unless it is in quotes";
  }
  if (message == said::MAP_VALUE || message == said::END_OF_MAP || message == said::BLOCK_ENTRY) {
    return words + ". Check the indentation (spaces, no tabs), and put a text that holds \": \" in quotes";
  }
  return words;
}

std::string line_number(std::string_view text, std::size_t offset) {
  return std::to_string(std::ranges::count(text.substr(0, offset), '\n') + 1);
}

/// The scanner reads to the closing bracket before the builder sees any depth, at 200 bytes a bracket. This
/// count knows nothing of quotes, so its limit is far above any that a text would reach.
void refuse_endless_brackets(std::string_view file, std::string_view text) {
  constexpr int most_open_brackets = 100'000;
  int open = 0;
  for (const char c : text) {
    open =
        std::max(0, open + static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}'));
    if (open > most_open_brackets) refuse_depth({file});
  }
}

}  // namespace

std::vector<Node> parse_yaml(std::string_view file, std::string text) {
  refuse_endless_brackets(file, text);
  // yaml-cpp misses an unclosed quote if the file ends in a line break, but not if it ends in a comment.
  if (const std::size_t last = text.find_last_not_of(" \t");
      last != std::string::npos && text[last] == '\n') {
    text.resize(last + 1);
    text += '#';
  }
  std::istringstream stream(text);
  TreeBuilder builder(file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& exception) {
    const std::size_t unseen = text.find(no_break_space);
    const std::string hint =
        unseen == std::string::npos ? "" : " Line " + line_number(text, unseen) + " holds a no-break space.";
    place_of(file, exception.mark).refuse("Malformed YAML: " + explain(exception.msg) + "." + hint);
  }
  return builder.take();
}

}  // namespace af::input
