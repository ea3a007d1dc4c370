#include "explorer/routes.hpp"

#include <filesystem>
#include <map>

#include "base/crypto.hpp"

namespace af::explorer {
namespace {

constexpr const char* policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

struct Asset {
  std::string_view content;
  std::string_view type;
  std::string tag;
};

std::map<std::string, Asset> make_assets() {
  const std::map<std::string, std::string_view> files = {
#include <assets.inc>
  };
  const std::map<std::string, std::string_view> types = {{".html", "text/html; charset=utf-8"},
                                                         {".css", "text/css; charset=utf-8"},
                                                         {".js", "text/javascript; charset=utf-8"},
                                                         {".svg", "image/svg+xml"},
                                                         {".json", "application/json"}};
  std::map<std::string, Asset> assets;
  for (const auto& [name, content] : files) {
    const auto type = types.find(std::filesystem::path(name).extension());
    if (type != types.end()) assets[name] = {content, type->second, '"' + fingerprint(content) + '"'};
  }
  return assets;
}

void serve_file(const std::string& name, const gateway::ExchangePtr& exchange) {
  static const std::map<std::string, Asset> assets = make_assets();
  const auto found = assets.find(name);
  if (found == assets.end()) throw Error{Code::not_found, "The Explorer has no such file."};
  const Asset& asset = found->second;
  const bool is_known = exchange->request.header("If-None-Match") == asset.tag;
  exchange->reply({is_known ? 304 : 200,
                   is_known ? "" : std::string(asset.content),
                   asset.type,
                   {{"Content-Security-Policy", policy},
                    {"Referrer-Policy", "no-referrer"},
                    {"Cache-Control", "no-cache"},
                    {"ETag", asset.tag}}});
}

/// Relative, so that it holds behind a proxy that adds a path.
void redirect(const gateway::ExchangePtr& exchange, const char* place) {
  exchange->reply({302, "", "text/plain", {{"Location", place}}});
}

}  // namespace

void add_routes(gateway::Router& router) {
  const auto add_public = [&](const char* pattern, gateway::Handler handler) {
    router.add({.methods = "GET",
                .pattern = pattern,
                .handler = std::move(handler),
                .needs_token = false,
                .reads = false});
  };
  add_public("/", [](const gateway::ExchangePtr& exchange) { redirect(exchange, "_/ui/"); });
  add_public("/_/ui", [](const gateway::ExchangePtr& exchange) {
    const std::string& target = exchange->request.target;
    target.substr(0, target.find('?')).ends_with('/') ? serve_file("index.html", exchange)
                                                      : redirect(exchange, "ui/");
  });
  add_public("/_/ui/*",
             [](const gateway::ExchangePtr& exchange) { serve_file(exchange->arguments[0], exchange); });
  router.add({.methods = "GET",
              .pattern = "/_/openapi.json",
              .handler = std::bind_front(serve_file, "openapi.json"),
              .reads = false});
}

}  // namespace af::explorer
