#include <stdexcept>

#include "base/text.hpp"
#include "fuzz/target.hpp"
#include "input/load.hpp"
#include "spec/normalise.hpp"
#include "support/temp_dir.hpp"

namespace af::fuzz {

std::string specs(std::string_view input) {
  const auto written = parse_json(input);
  const auto kind = written ? spec::kind_of(*written) : written.error();
  const auto document = kind ? spec::parse_document(*kind, *written) : kind.error();
  if (!document) return document.error().message;
  // `afctl adopt` and the comparison with the swarm both rely on this.
  const auto again = spec::parse_document(*kind, document->normal);
  if (!again) throw std::logic_error("a normal form is refused: " + again.error().message);
  if (again->normal != document->normal) throw std::logic_error("a normal form changes when read again");
  return "taken";
}

std::string stack_files(std::string_view input) {
  static const test::TempDir folder;
  // No input may name a file of the machine: env_file is passed over, and contents are not asked for.
  if (contains(input, "_file")) return {};
  const std::size_t cut = std::min(input.find('\0'), input.size());
  const std::string file = folder.write("stack.yml", std::string(input.substr(0, cut)));
  folder.write(".env", std::string(input.substr(std::min(cut + 1, input.size()))));
  const auto loaded = input::load({{file}, "shop", {{"SET", "value"}, {"EMPTY", ""}}, false});
  if (!loaded && loaded.error().message.empty()) throw std::logic_error("a refusal gives no reason");
  return loaded ? "taken" : loaded.error().message;
}

}  // namespace af::fuzz
