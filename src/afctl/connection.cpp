#include "afctl/connection.hpp"

// Asio 1.74 needs this first.
#include <utility>

#include <cpprest/http_client.h>
#include <pplx/threadpool.h>

#include <future>

namespace af::afctl {
namespace {

namespace http = web::http;

http::client::http_client_config config_for(const Endpoint& endpoint) {
  // The default is forty threads.
  static const bool started = (crossplat::threadpool::initialize_with_threads(2), true);
  static_cast<void>(started);
  http::client::http_client_config config;
  // Of silence. afd sends a heartbeat on every stream well within it.
  config.set_timeout(std::chrono::seconds(60));
  config.set_max_redirects(0);
  if (!endpoint.ca_file.empty()) {
    config.set_ssl_context_callback(
        [file = endpoint.ca_file](boost::asio::ssl::context& context) { context.load_verify_file(file); });
  }
  return config;
}

void read_body(const http::http_response& response, const BodyReader& reader) {
  concurrency::streams::streambuf<std::uint8_t> body = response.body().streambuf();
  while (true) {
    const auto arrived = std::make_shared<std::promise<bool>>();
    std::future<bool> has_more = arrived->get_future();
    body.getc().then([arrived](const pplx::task<int>& next) {
      try {
        arrived->set_value(next.get() != concurrency::streams::char_traits<std::uint8_t>::eof());
      } catch (...) {
        arrived->set_exception(std::current_exception());
      }
    });
    while (has_more.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      if (!reader({})) return;
    }
    if (!has_more.get()) break;
    std::string bytes(body.in_avail(), '\0');
    bytes.resize(body.getn(reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()).get());
    if (!reader(bytes)) return;
  }
  // This throws if the body was cut short.
  response.content_ready().get();
}

}  // namespace

HttpAnswer send(const Endpoint& endpoint, const HttpRequest& request, const BodyReader& reader) {
  try {
    // A client for each request: on a connection that it reuses, cpprestsdk may send a request twice.
    http::client::http_client client(endpoint.url, config_for(endpoint));
    http::http_request message(request.method);
    message.set_request_uri(request.path);
    if (!endpoint.token.empty()) message.headers().add("Authorization", "Bearer " + endpoint.token);
    for (const auto& [name, value] : request.headers) message.headers().add(name, value);
    if (request.method != "GET") message.set_body(request.body, "application/json");
    const http::http_response response = client.request(message).get();
    if (!reader || response.status_code() != 200)
      return {response.status_code(), response.extract_utf8string(true).get()};
    read_body(response, reader);
    return {200, ""};
  } catch (const http::http_exception& error) {
    const std::string cause =
        error.error_code().value() == 0 ? "" : " (" + error.error_code().message() + ")";
    return {0, error.what() + cause};
  } catch (const std::exception& error) {
    return {0, error.what()};
  }
}

}  // namespace af::afctl
