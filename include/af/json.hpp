#pragma once

#include <nlohmann/json.hpp>

#include "af/il.hpp"

// Lets `Topic<T>` and `decode<T>` take nlohmann::json, and every type that it converts.
namespace af {

template <class T>
concept JsonValue = !ProtobufMessage<T> && std::is_constructible_v<nlohmann::json, T>;

template <JsonValue T>
struct Codec<T> {
  static std::string name() { return {}; }
  static Type type() { return {}; }
  static std::string encode(const T& value) { return nlohmann::json(value).dump(); }

  static Result<T> decode(const Entry& entry) {
    if (entry.protobuf) {
      return Error{Code::invalid, "The value is a Protobuf message, not JSON.", "", entry.key, {}};
    }
    try {
      return nlohmann::json::parse(entry.value).template get<T>();
    } catch (const nlohmann::json::exception& error) {
      return Error{Code::invalid, error.what(), "", entry.key, {}};
    }
  }
};

}  // namespace af
