#include "input/load.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "input/check.hpp"
#include "input/source.hpp"
#include "spec/normalise.hpp"
#include "spec/schema.hpp"

namespace af::input {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_input = "<stdin>";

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

class Loader {
 public:
  explicit Loader(const Request& request) : request_(request), checker_(request.stack, report_) {}

  Result<Input> run() {
    for (const std::string& path : request_.paths) {
      report_.attempt([&] {
        for (std::string& file : files_at(path)) report_.attempt([&] { add_file(keep(std::move(file))); });
      });
    }
    if (!report_.errors.empty()) return Error{Code::invalid, join(report_.errors, "\n")};
    return Input{std::move(documents_), std::move(report_.warnings)};
  }

 private:
  const std::string& keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  void add_file(const std::string& file) {
    const auto bytes = read_file(file == standard_input ? "/dev/stdin" : file);
    if (!bytes) Place{file}.refuse(bytes.error().message);
    std::vector<Node> roots = parse_source(file, keep(clean_text(file, *bytes)));
    if (roots.empty()) Place{file}.refuse("The file is empty. Expected a spec or a stack file.");
    for (Node& root : roots) {
      if (root.is(Node::Type::list)) {
        for (std::size_t i = 0; i < root.children.size(); ++i) {
          root.children[i].place.pointer = "/" + std::to_string(i);
          add_document(root.children[i]);
        }
      } else {
        add_document(root);
      }
    }
  }

  void add_document(const Node& document) {
    report_.attempt([&] { documents_.push_back(checker_.check(document)); });
  }

  const Request& request_;
  Report report_;
  DocumentChecker checker_;
  /// The names and contents of the files, into which nodes point.
  std::deque<std::string> texts_;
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
