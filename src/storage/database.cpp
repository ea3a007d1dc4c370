#include "storage/database.hpp"

#include <sqlite3.h>

namespace af::storage {

std::uint64_t Database::Row::number(int column) const {
  return static_cast<std::uint64_t>(sqlite3_column_int64(statement, column));
}

std::string_view Database::Row::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement, column))};
}

Database::Database(const std::filesystem::path& file) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(
      file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  sqlite3_busy_timeout(opened, 5000);
}

void Database::allow_checkpoint_on_close() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

void Database::fail() const {
  throw DatabaseError(sqlite3_errmsg(connection_.get()), sqlite3_errcode(connection_.get()) == SQLITE_FULL);
}

int Database::run(const char* sql, std::initializer_list<Parameter> parameters,
                  const std::function<void(const Row&)>& each_row) {
  auto prepared = statements_.find(sql);
  if (prepared == statements_.end()) {
    sqlite3_stmt* fresh = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &fresh, nullptr) != SQLITE_OK) fail();
    prepared = statements_.try_emplace(sql, fresh, sqlite3_finalize).first;
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared->second.get(),
                                                                        sqlite3_reset);
  int place = 0;
  for (const Parameter& parameter : parameters) {
    const auto* bytes = std::get_if<std::string_view>(&parameter);
    const int bound =
        bytes != nullptr
            ? sqlite3_bind_blob64(statement.get(), ++place, bytes->data(), bytes->size(), nullptr)
            : sqlite3_bind_int64(statement.get(), ++place,
                                 static_cast<sqlite3_int64>(std::get<0>(parameter)));
    if (bound != SQLITE_OK) fail();
  }
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement.get())) == SQLITE_ROW) {
    if (each_row) each_row(Row{statement.get()});
  }
  if (status != SQLITE_DONE) fail();
  return sqlite3_changes(connection_.get());
}

std::uint64_t Database::number(const char* sql) {
  std::uint64_t result = 0;
  run(sql, {}, [&](const Row& row) { result = row.number(0); });
  return result;
}

void Database::atomically(const std::function<void()>& work) {
  run("BEGIN IMMEDIATE");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    // SQLite may have rolled back already.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace af::storage
