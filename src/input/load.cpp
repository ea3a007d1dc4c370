#include "input/load.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "input/check.hpp"
#include "input/source.hpp"
#include "input/stack.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"

namespace af::input {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_input = "<stdin>";
constexpr std::size_t largest_file = std::size_t{64} << 20;
/// Of an `env_file`, a config or a secret. Swarm stores nothing larger.
constexpr std::size_t largest_named_file = std::size_t{2} << 20;

/// The spec files of a folder, or else `path` itself.
std::vector<std::string> files_at(const std::string& path) {
  if (path == "-") return {std::string(standard_input)};
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const std::string extension = lower(entry->path().extension().string());
    std::error_code left_to_reading;
    if ((extension == ".json" || extension == ".yaml" || extension == ".yml") &&
        !entry->path().filename().string().starts_with('.') && !entry->is_directory(left_to_reading)) {
      files.push_back(entry->path());
    }
  }
  if (error) Place{path}.refuse("Cannot read the folder: " + error.message() + ".");
  if (files.empty()) Place{path}.refuse("The folder holds no .json, .yaml or .yml file.");
  std::ranges::sort(files);
  return files;
}

/// Not through /dev/stdin, which cannot be opened on a socket or on another user's pipe.
Result<std::string> read_standard_input() {
  std::string bytes;
  for (std::istreambuf_iterator<char> at(std::cin), end; at != end && bytes.size() <= largest_file; ++at) {
    bytes += *at;
  }
  if (bytes.size() <= largest_file) return bytes;
  return Error{Code::too_large, "The input is larger than " + std::to_string(largest_file) + " bytes."};
}

std::string read_text(const std::string& file) {
  const auto bytes = file == standard_input ? read_standard_input() : read_file(file, largest_file);
  if (!bytes) Place{file}.refuse(bytes.error().message);
  return clean_text(file, *bytes);
}

class Loader {
 public:
  explicit Loader(const Request& request) : request_(request), checker_(request.stack, report_) {}

  Result<Input> run() {
    for (const std::string& path : request_.paths) {
      report_.attempt([&] {
        for (std::string& file : files_at(path)) report_.attempt([&] { add_file(keep(std::move(file))); });
      });
    }
    if (!stack_files_.empty()) report_.attempt([&] { add_stack(); });
    if (report_.errors.empty()) return Input{std::move(documents_), std::move(report_.warnings)};
    std::ranges::move(report_.causes, std::back_inserter(report_.errors));
    return Error{Code::invalid, join(report_.errors, "\n")};
  }

 private:
  const std::string& keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  void add_file(const std::string& file) {
    std::vector<Node> roots = parse_source(file, keep(read_text(file)));
    if (roots.empty()) Place{file}.refuse("The file is empty. Expected a spec or a stack file.");
    for (Node& root : roots) {
      if (is_stack_file(root)) {
        stack_files_.push_back(std::move(root));
      } else if (root.is(Node::Type::list)) {
        // `docker service inspect` prints this when it fails, and pruning by it would remove a whole stack.
        if (root.children.empty()) root.place.refuse("The array is empty. Expected at least one spec.");
        for (std::size_t i = 0; i < root.children.size(); ++i) {
          root.children[i].place.pointer = "/" + std::to_string(i);
          add_document(root.children[i]);
        }
      } else {
        add_document(root);
      }
    }
  }

  void add_stack() {
    const Place first = stack_files_[0].place;
    if (request_.stack.empty()) {
      first.refuse("This is a stack file. Pass --stack NAME, which prefixes its names.");
    }
    const fs::path folder = fs::path(first.file).parent_path();
    std::error_code error;
    const fs::path absolute_folder = fs::absolute(folder / ".", error).lexically_normal();
    if (error) first.refuse("Cannot find the file's folder: " + error.message() + ".");

    Variables variables(request_.environment, report_);
    // A folder of this name is usually Python's.
    if (const std::string file = folder / ".env"; fs::exists(file, error) && !fs::is_directory(file, error)) {
      variables.define(file, read_text(file));
    }
    const StackContext context{request_.stack,
                               absolute_folder,
                               request_.with_contents,
                               [](const fs::path& path) { return read_file(path, largest_named_file); },
                               variables,
                               report_};
    const std::size_t earlier_errors = report_.errors.size();
    for (Node& file : stack_files_) file = long_form(std::move(file), context);
    if (report_.errors.size() > earlier_errors) return;
    Node& stack = stack_files_[0];
    for (std::size_t i = 1; i < stack_files_.size(); ++i) merge_stacks(stack, std::move(stack_files_[i]));
    const Node* services = stack.find("services");
    if (services == nullptr || services->children.empty()) first.refuse("The stack has no services.");
    for (const Node& document : translate_stack(stack, context)) add_document(document);
  }

  void add_document(const Node& document) {
    report_.attempt([&] { documents_.push_back(checker_.check(document)); });
  }

  const Request& request_;
  Report report_;
  DocumentChecker checker_;
  /// The names and contents of the files, into which nodes point.
  std::deque<std::string> texts_;
  std::vector<Node> stack_files_;
  std::vector<Loaded> documents_;
};

}  // namespace

Result<Input> load(const Request& request) {
  if (!request.stack.empty()) {
    std::vector<std::string> warnings;
    const auto name = spec::normalise(*spec::service_schema().member("Stack"), request.stack, warnings);
    if (!name) return Error{Code::invalid, "--stack: " + name.error().message};
  }
  return Loader(request).run();
}

}  // namespace af::input
