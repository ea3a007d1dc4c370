#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace af::storage {

struct DatabaseError : std::runtime_error {
  DatabaseError(const std::string& message, bool is_full) : runtime_error(message), full(is_full) {}
  bool full;
};

/// One SQLite connection, for one thread at a time. Failures throw `DatabaseError`.
class Database {
 public:
  using Parameter = std::variant<std::uint64_t, std::string_view>;
  struct Row {
    sqlite3_stmt* statement;
    std::uint64_t number(int column) const;
    std::string_view bytes(int column) const;
  };

  /// Until `allow_checkpoint_on_close`, closing changes nothing in the file.
  explicit Database(const std::filesystem::path& file);
  void allow_checkpoint_on_close();

  /// Runs one statement, a literal, which stays prepared. Returns how many rows it changed.
  int run(const char* sql, std::initializer_list<Parameter> parameters = {},
          const std::function<void(const Row&)>& each_row = {});
  /// The first column of the last row; 0 for none or NULL.
  std::uint64_t number(const char* sql);
  /// Commits all that `work` does, or none of it.
  void atomically(const std::function<void()>& work);

 private:
  [[noreturn]] void fail() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string_view, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace af::storage
