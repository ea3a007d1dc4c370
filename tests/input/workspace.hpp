#pragma once

#include <catch2/catch.hpp>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "input/load.hpp"
#include "support/temp_dir.hpp"

namespace af::test {

inline Json json(std::string_view text) {
  return Json::parse(text);
}

/// A folder of files and a request for them. Messages come back without the folder's path.
struct Workspace {
  TempDir dir;
  input::Request request;

  /// Writes a file and names it in the request.
  void add(const std::string& name, const std::string& content) {
    request.paths.push_back(dir.write(name, content));
  }

  input::Input load() const {
    auto loaded = input::load(request);
    if (!loaded) FAIL(loaded.error().message);
    for (std::string& warning : loaded->warnings) warning = relative(warning);
    return *std::move(loaded);
  }

  std::string error() const {
    const auto loaded = input::load(request);
    REQUIRE_FALSE(loaded);
    return relative(loaded.error().message);
  }

  /// The text that is sent for the document of that name.
  Json sent(const std::string& name) const {
    for (const input::Loaded& loaded : load().documents) {
      if (loaded.document.name == name) return json(loaded.text);
    }
    return nullptr;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> result;
    for (const input::Loaded& loaded : load().documents) result.push_back(loaded.document.name);
    return result;
  }

  std::string relative(std::string text) const {
    const std::string prefix = dir.path().string() + "/";
    for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;) {
      text.erase(at, prefix.size());
    }
    return text;
  }
};

/// The same, for the stack `shop`.
struct StackWorkspace : Workspace {
  StackWorkspace() { request.stack = "shop"; }

  /// A stack file whose service `web` has an image and, in line 4, the flow-style `members`.
  void add_web(const std::string& members, const std::string& rest = {}) {
    add("s.yml", "services:\n  web: {\n    image: nginx,\n    " + members + "\n  }\n" + rest);
  }

  Json web() const { return sent("shop_web"); }
  Json container() const { return web()["ContainerSpec"]; }
};

using Texts = std::vector<std::string>;

}  // namespace af::test
