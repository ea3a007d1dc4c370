#include "spec/image.hpp"

#include "base/text.hpp"

namespace af::spec {
namespace {

bool is_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The first component of the path, if it names a host.
std::string host_of(const std::string& repository) {
  const std::size_t slash = repository.find('/');
  std::string first = repository.substr(0, slash);
  const bool is_host = first == "localhost" || first.find_first_of(".:") != std::string::npos;
  return slash != std::string::npos && is_host ? first : "";
}

}  // namespace

std::string Image::registry() const {
  const std::string host = host_of(repository);
  return host.empty() ? "docker.io" : host;
}

std::string Image::text() const {
  const std::string shown = tag.empty() && can_move() ? "latest" : tag;
  // Docker's own short form, so that two spellings of one image restart nothing.
  std::string_view name = repository;
  for (const std::string_view hub : {"docker.io/", "index.docker.io/"}) {
    if (name.starts_with(hub) && host_of(repository.substr(hub.size())).empty()) {
      name.remove_prefix(hub.size());
    }
  }
  if (name.starts_with("library/") && name.rfind('/') == name.find('/')) {
    name.remove_prefix(name.find('/') + 1);
  }
  return std::string(name) + (shown.empty() ? "" : ":" + shown) + (digest.empty() ? "" : "@" + digest);
}

std::optional<Image> parse_image(std::string_view text) {
  const std::string_view id = text.substr(text.starts_with("sha256:") ? 7 : 0);
  if (id.size() == 64 && is_hex(id)) return Image{.repository = std::string(text), .is_id = true};

  Image image;
  if (const std::size_t at = text.find('@'); at != std::string_view::npos) {
    image.digest = text.substr(at + 1);
    const std::vector<std::string> parts = split(image.digest, ':');
    if (parts.size() != 2 || !is_word(parts[0], "") || parts[1].size() < 32 || !is_hex(parts[1])) return {};
    text = text.substr(0, at);
  }
  if (const std::size_t colon = text.find_last_of(":/");
      colon != std::string_view::npos && text[colon] == ':') {
    image.tag = text.substr(colon + 1);
    if (image.tag.empty() || image.tag.size() > 128 || !is_word(image.tag, "_.-")) return {};
    text = text.substr(0, colon);
  }
  image.repository = text;
  const std::string host = host_of(image.repository);
  if (text.size() > 255 || !is_word(host, ".-:[]") || host.starts_with('.')) return {};
  for (const std::string& part : split(text.substr(host.empty() ? 0 : host.size() + 1), '/')) {
    if (part.empty() || part != lower(part) || !is_word(part, "._-") || !is_word(part.substr(0, 1), "")) {
      return {};
    }
  }
  return image;
}

}  // namespace af::spec
