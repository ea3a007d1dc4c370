#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace af::spec {

/// An image reference: `[registry/]path[:tag][@digest]`, or an image ID.
struct Image {
  /// With the registry, as written.
  std::string repository;
  std::string tag;
  std::string digest;
  bool is_id = false;

  /// The registry's host, or `docker.io`.
  std::string registry() const;
  /// A tag can move; a digest or an ID cannot.
  bool can_move() const { return digest.empty() && !is_id; }
  /// With `:latest` if nothing else names a version.
  std::string text() const;
};

std::optional<Image> parse_image(std::string_view text);

}  // namespace af::spec
