#include "input/settings.hpp"

#include "base/files.hpp"
#include "input/source.hpp"
#include "input/typed.hpp"
#include "spec/normalise.hpp"

namespace af::input {

Result<Json> read_settings(const std::string& path, const spec::Field& schema) {
  const auto bytes = read_file(path);
  if (!bytes) return bytes.error();
  try {
    const std::string text = clean_text(path, *bytes);
    std::vector<Node> documents = parse_source(path, text);
    if (documents.empty()) documents.push_back({Node::Type::map, {path}});
    if (documents.size() > 1) {
      documents[1].place.refuse("Settings are one YAML document, but this is a second.");
    }
    std::vector<std::string> warnings;
    auto normal = spec::normalise(schema, typed(documents[0], schema), warnings);
    if (!normal) locate(documents[0], normal.error().pointer).refuse(normal.error().message);
    return normal;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace af::input
