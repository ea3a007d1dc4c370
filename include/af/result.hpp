#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#define AF_PUBLIC __attribute__((visibility("default")))

namespace af {

/// Why a call failed. After every code but `in_doubt`, a write has certainly not been applied.
enum class Code {
  invalid,
  unauthenticated,
  forbidden,
  no_topic,
  not_found,
  condition_failed,
  conflict,
  too_large,
  storage_full,
  unavailable,
  list_again,  ///< A watch cannot resume from its cursor.
  in_doubt,    ///< The write may have been applied, or may be yet.
};

struct Error {
  Code code = Code::invalid;
  std::string message;
  /// The JSON pointer of the fault in the value as it was written, if it has one place.
  std::string pointer;
  /// The key whose value or condition was at fault.
  std::string key;
  /// The operation at fault, counted from 0, in a transaction that has several.
  std::optional<std::size_t> index;
};

/// What `Result::value` throws.
class AF_PUBLIC Exception : public std::runtime_error {
 public:
  explicit Exception(Error cause)
      : runtime_error(cause.pointer.empty() ? cause.message : "At " + cause.pointer + ": " + cause.message),
        error(std::move(cause)) {}
  Error error;
};

/// A value, or the reason why there is none.
template <class T = std::monostate, class E = Error>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : content_(std::in_place_index<0>, std::move(value)) {}
  Result(E error) : content_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return content_.index() == 0; }
  T& operator*() & { return std::get<0>(content_); }
  const T& operator*() const& { return std::get<0>(content_); }
  T operator*() && { return std::get<0>(std::move(content_)); }
  T* operator->() { return &std::get<0>(content_); }
  const T* operator->() const { return &std::get<0>(content_); }
  E& error() { return std::get<1>(content_); }
  const E& error() const { return std::get<1>(content_); }
  /// The value; or throws the error as an `Exception`.
  const T& value() const& { return *this ? **this : throw Exception(error()); }
  T value() && { return *this ? *std::move(*this) : throw Exception(error()); }

 private:
  std::variant<T, E> content_;
};

/// Receives the outcome of an asynchronous call, exactly once.
template <class T = std::monostate, class E = Error>
using Done = std::function<void(Result<T, E>)>;

}  // namespace af
