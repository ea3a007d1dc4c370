#include "afctl/connection.hpp"

// Asio 1.74 needs this first.
#include <utility>

#include <cpprest/http_client.h>
#include <pplx/threadpool.h>

#include <future>
#include <optional>

namespace af::afctl {
namespace {

namespace http = web::http;

http::client::http_client_config config_for(const Endpoint& endpoint, std::chrono::seconds silence) {
  // The default is forty threads.
  static const bool started = (crossplat::threadpool::initialize_with_threads(2), true);
  static_cast<void>(started);
  http::client::http_client_config config;
  config.set_timeout(silence);
  config.set_max_redirects(0);
  if (!endpoint.authority.empty()) {
    config.set_ssl_context_callback([pem = endpoint.authority](boost::asio::ssl::context& context) {
      SSL_CTX_set_cert_store(context.native_handle(), X509_STORE_new());
      context.add_certificate_authority(boost::asio::buffer(pem));
    });
  } else if (!endpoint.ca_file.empty()) {
    config.set_ssl_context_callback(
        [file = endpoint.ca_file](boost::asio::ssl::context& context) { context.load_verify_file(file); });
  }
  return config;
}

/// Waits for a task while the reader gets its ticks. Gives nothing if the reader hangs up first.
template <class T>
std::optional<T> await_task(const pplx::task<T>& task, const BodyReader& reader) {
  const auto finished = std::make_shared<std::promise<void>>();
  const std::future<void> end = finished->get_future();
  task.then([finished](const pplx::task<T>& outcome) {
    // A failure that nobody has looked at would end the program; the caller gets it from the task below.
    try {
      outcome.wait();
    } catch (...) {
    }
    finished->set_value();
  });
  while (end.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
    if (reader && !reader({})) return std::nullopt;
  }
  return task.get();
}

void read_body(const http::http_response& response, const BodyReader& reader) {
  concurrency::streams::streambuf<std::uint8_t> body = response.body().streambuf();
  while (true) {
    const auto next = await_task(body.getc(), reader);
    if (!next) return;
    if (*next == concurrency::streams::char_traits<std::uint8_t>::eof()) break;
    std::string bytes(body.in_avail(), '\0');
    bytes.resize(body.getn(reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()).get());
    if (!reader(bytes)) return;
  }
  // This throws if the body was cut short.
  response.content_ready().get();
}

/// cpprestsdk tells the step that has failed only in words. Any others leave the request in doubt.
HttpAnswer::Obstacle obstacle_in(std::string_view words) {
  if (words.starts_with("Error in SSL handshake")) return HttpAnswer::Obstacle::handshake;
  return words.starts_with("Failed to connect") || words.starts_with("Error resolving")
             ? HttpAnswer::Obstacle::connection
             : HttpAnswer::Obstacle::none;
}

}  // namespace

HttpAnswer send(const Endpoint& endpoint, const HttpRequest& request, const BodyReader& reader) {
  try {
    // A client for each request: on a connection that it reuses, cpprestsdk may send a request twice.
    http::client::http_client client(endpoint.url, config_for(endpoint, request.silence));
    http::http_request message(request.method);
    message.set_request_uri(request.path);
    if (!endpoint.token.empty()) message.headers().add("Authorization", "Bearer " + endpoint.token);
    for (const auto& [name, value] : request.headers) message.headers().add(name, value);
    if (request.method != "GET") message.set_body(request.body, "application/json");
    const auto answered = await_task(client.request(message), reader);
    if (!answered) return {0, "no answer"};
    const http::http_response& response = *answered;
    if (!reader || response.status_code() != 200) {
      return {response.status_code(), response.extract_utf8string(true).get()};
    }
    read_body(response, reader);
    return {200, ""};
  } catch (const http::http_exception& error) {
    // For a failed connection the code is made up: it says "no route" where the port is closed.
    const bool has_cause =
        error.error_code().value() != 0 && error.error_code() != std::errc::host_unreachable;
    const std::string cause = !has_cause ? "" : " (" + error.error_code().message() + ")";
    return {0, error.what() + cause, obstacle_in(error.what())};
  } catch (const std::exception& error) {
    return {0, error.what()};
  }
}

}  // namespace af::afctl
