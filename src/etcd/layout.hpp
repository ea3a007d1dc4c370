#pragma once

#include <optional>
#include <string>

#include "etcd/client.hpp"

// What an IL has in etcd. docs/architecture.md lists the keys.
namespace af::etcd {

/// The version of this layout, and of the values inside, as for `sqlite_format`.
inline constexpr std::int64_t layout_format = 1;
/// Well below the 1.5 MiB that etcd takes in one request by default.
inline constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

/// A place in the log. The stamp is random, so a log that was rewound cannot come to look the same.
struct Position {
  std::uint64_t epoch = 0;
  Revision head = 0;
  std::string stamp = "-";
  bool operator==(const Position&) const = default;
};
std::string to_text(const Position& position);
std::optional<Position> parse_position(std::string_view text);

/// What stands in place of the head while an IL is copied in, before the copy's stamp; and once it has been
/// copied out, before the id of the node that took it.
inline constexpr std::string_view arriving = "arriving ";
inline constexpr std::string_view departed = "departed ";

/// One batch of the log.
struct Record {
  Position position;
  /// The stamp of the one before.
  std::string previous;
  std::string node;
  /// If not 0, the batch is in so many keys of their own.
  std::size_t chunks = 0;
  std::string batch;
};
std::string to_text(const Record& record);
/// Throws if it is damaged.
Record parse_record(std::string text);

/// Describes the checkpoint in force.
struct Manifest {
  Position position;
  Time time;
  Revision history_floor = 0;
  std::uint64_t pieces = 0;
};
/// These texts sort as their heads do.
std::string to_text(const Manifest& manifest);
/// Throws if it is damaged.
Manifest parse_manifest(std::string_view text);

class Layout {
 public:
  explicit Layout(const std::string& prefix) : prefix_(prefix.ends_with('/') ? prefix : prefix + '/') {}

  const std::string& prefix() const { return prefix_; }
  std::string identity() const { return prefix_ + "identity"; }
  std::string head() const { return prefix_ + "head"; }
  std::string manifest() const { return prefix_ + "checkpoint"; }
  /// The admin's token, and the keys that all nodes share.
  std::string secrets() const { return prefix_ + "secrets"; }

  /// What nodes watch: records, requests for a turn, and heartbeats.
  Span live() const { return starting_with(prefix_ + "live/"); }
  std::string turn() const { return prefix_ + "live/turn"; }
  std::string member(const std::string& node) const { return prefix_ + "live/members/" + node; }
  Span members() const { return starting_with(member("")); }
  std::string record(Revision head) const { return numbered("live/log/", head); }
  bool is_record(const std::string& key) const { return key.starts_with(prefix_ + "live/log/"); }
  Span records_after(Revision head) const { return {record(head + 1), record(UINT64_MAX)}; }
  Span records_until(Revision head) const { return {record(0), record(head + 1)}; }

  std::string chunk(const Position& position, std::size_t number) const;
  Span chunks(const Position& position) const { return starting_with(folder("chunks/", position)); }
  Span chunks_until(Revision head) const { return {numbered("chunks/", 0), numbered("chunks/", head + 1)}; }

  /// A piece of a checkpoint is in one chunk or more.
  std::string piece(const Position& position, std::uint64_t number, std::size_t chunk) const;
  Span pieces(const Position& position) const { return starting_with(folder("pieces/", position)); }
  Span pieces_before(Revision head) const { return {numbered("pieces/", 0), numbered("pieces/", head)}; }

 private:
  std::string numbered(std::string_view sort, Revision head) const;
  std::string folder(std::string_view sort, const Position& position) const;

  std::string prefix_;
};

}  // namespace af::etcd
