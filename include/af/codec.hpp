#pragma once

#include <map>
#include <string>
#include <string_view>

#include "af/client.hpp"

// Between C++ values and the values of topics. This header needs none of Protobuf's: a generated message
// brings them.
namespace af {

/// A Protobuf message, as `internalTypes` holds it.
struct Type {
  /// In full, with its package. Empty for JSON.
  std::string name;
  /// The file that defines it.
  std::string file;
  /// The text of that file and of those that it imports, by name.
  std::map<std::string, std::string> files;
};

template <class T>
concept ProtobufMessage = requires(T message) {
  T::descriptor()->full_name();
  message.SerializePartialAsString();
};

/// Specialise it for a type of your own.
template <class T>
struct Codec;

template <ProtobufMessage T>
struct Codec<T> {
  static std::string name() { return std::string(T::descriptor()->full_name()); }

  static Type type() {
    Type found{name(), std::string(T::descriptor()->file()->name()), {}};
    add_file(*T::descriptor()->file(), found);
    return found;
  }

  /// The IL names a required field that is missing.
  static std::string encode(const T& message) { return message.SerializePartialAsString(); }

  static Result<T> decode(const Entry& entry) {
    T message;
    if (entry.protobuf && message.ParseFromString(entry.value)) return message;
    return Error{Code::invalid,
                 "The value is no " + name() + (entry.protobuf ? "." : ", but JSON."),
                 "",
                 entry.key,
                 {}};
  }

 private:
  static void add_file(const auto& file, Type& type) {
    const std::string_view file_name = file.name();
    // Every IL has Protobuf's own files.
    if (file_name.starts_with("google/protobuf/") ||
        !type.files.emplace(file_name, file.DebugString()).second) {
      return;
    }
    for (int i = 0; i < file.dependency_count(); ++i) add_file(*file.dependency(i), type);
  }
};

/// The value of an entry from a watch, a view or a request.
template <class T>
Result<T> decode(const Entry& entry) {
  return Codec<T>::decode(entry);
}

}  // namespace af
